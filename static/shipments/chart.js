import { colour } from "../site/drawing.js";
import { subscribe } from "../site/live.js";
import { zone } from "../site/times.js";

const HEIGHT = 240;
const LINES = ["accent", "route", "ink", "muted"];

const element = document.getElementById("temperature");
let plot, shown, shownJson;

subscribe(() => {
  const { json } = document.getElementById("chart").dataset;
  if (json !== shownJson) draw(JSON.parse((shownJson = json)));
});
new ResizeObserver(() => plot?.setSize({ width: element.clientWidth, height: HEIGHT })).observe(element);

function draw(data) {
  const devices = (chart) => chart?.series.map((each) => each.device).join();
  const sameDevices = devices(data) === devices(shown);
  shown = data;
  element.classList.toggle("has-forecast", data.forecast?.length > 0);
  if (!data.series.length) return;
  const table = uPlot.join([
    ...data.series.map((each) => [each.at, each.temp_c]),
    [0, 1, 2, 3].map((column) => (data.forecast ?? []).map((point) => point[column])),
  ]);
  if (sameDevices) {
    const zoomed = plot.scales.x.max < plot.data[0].at(-1) || plot.scales.x.min > plot.data[0][0];
    plot.setData(table, !zoomed);
  } else {
    plot?.destroy();
    element.replaceChildren();
    plot = new uPlot(options(), table, element);
  }
}

function options() {
  const axis = { stroke: colour("muted"), grid: { stroke: colour("line"), width: 1 }, ticks: { show: false } };
  const clock = (parts) => new Intl.DateTimeFormat("en-GB", { timeZone: zone, timeStyle: "short", ...parts });
  const [time, dateAndTime] = [clock(), clock({ dateStyle: "medium" })];
  const day = new Intl.DateTimeFormat("en-GB", { timeZone: zone, day: "numeric", month: "short" });
  const tick = (at) => (time.format(at * 1000) === "00:00" ? day : time).format(at * 1000);
  return {
    width: element.clientWidth,
    height: HEIGHT,
    tzDate: (at) => uPlot.tzDate(new Date(at * 1000), zone),
    scales: {
      x: { range: (_, min, max) => (max > min ? [min, max] : [min - 900, max + 900]) },
      y: { range: (_, min, max) => [Math.min(min, shown.band[0]) - 1, Math.max(max, shown.band[1]) + 1.5] },
    },
    axes: [
      { ...axis, size: 28, values: (_, ticks) => ticks.map(tick) },
      { ...axis, values: (_, ticks) => ticks.map((value) => `${value} °C`) },
    ],
    series: [
      { label: `Time (${zone})`, value: (_, at) => (at == null ? "—" : dateAndTime.format(at * 1000)) },
      ...shown.series.map((each, index) => ({
        label: each.device,
        stroke: colour(LINES[index % LINES.length]),
        width: 2,
        points: { size: 4 },
        value: (_, value) => (value == null ? "—" : `${value} °C`),
      })),
      { label: "Forecast", class: "forecast", stroke: colour("warn"), dash: [5, 4], width: 2, points: { show: false } },
      ...["Lowest", "Highest"].map((label) => ({ label, class: "forecast", stroke: "transparent", points: { show: false } })),
    ],
    bands: [{ series: [shown.series.length + 3, shown.series.length + 2], fill: `${colour("warn")}2a` }],
    hooks: { drawClear: [drawBand], draw: [drawMarks] },
  };
}

function drawBand(chart) {
  const [bottom, top] = shown.band.map((value) => chart.valToPos(value, "y", true));
  chart.ctx.save();
  Object.assign(chart.ctx, { fillStyle: colour("good"), globalAlpha: 0.09 });
  chart.ctx.fillRect(chart.bbox.left, top, chart.bbox.width, bottom - top);
  chart.ctx.restore();
}

function drawMarks(chart) {
  const { ctx, bbox } = chart;
  ctx.save();
  Object.assign(ctx, { fillStyle: colour("route"), textAlign: "right", textBaseline: "top" });
  shown.marks.forEach(([label, at], row) => {
    const x = chart.valToPos(at, "x", true);
    if (x < bbox.left || x > bbox.left + bbox.width) return;
    ctx.fillRect(x, bbox.top, devicePixelRatio, bbox.height);
    ctx.fillText(label, x - 5, bbox.top + bbox.height - (2 - row) * 16 * devicePixelRatio);
  });
  ctx.restore();
}
