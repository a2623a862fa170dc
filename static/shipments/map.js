import { colour, textNode } from "../site/drawing.js";
import { subscribe } from "../site/live.js";
import { addBasemap } from "./basemap.js";

const MOST_NAMED_TRUCKS = 12;
const CROWD = 500;
const STATES = {
  ok: [colour("good"), ""],
  released: [colour("good"), ""],
  alarm: [colour("warn"), " · alarm"],
  at_risk: [colour("warn"), " · at risk"],
  on_hold: [colour("bad"), " · on hold"],
  rejected: [colour("bad"), " · rejected"],
};
const STYLES = {
  truck: { color: colour("card"), weight: 1.5, fillOpacity: 1 },
  store: { radius: 4, color: colour("accent"), weight: 2, fillColor: colour("card"), fillOpacity: 1 },
  hazard: { color: colour("warn"), weight: 1, dashArray: "4 4", fillOpacity: 0.1 },
  plan: { color: colour("muted"), weight: 1.5, dashArray: "5 5", interactive: false },
  diversion: { color: colour("route"), weight: 4, interactive: false },
};

const element = document.getElementById("map");
export const map = L.map(element, { preferCanvas: true, minZoom: 2, maxZoom: 15, zoomSnap: 0.25, scrollWheelZoom: false });
map.setView([20, 20], 2).attributionControl.setPrefix(false);
map.on("focus", () => map.scrollWheelZoom.enable()).on("blur", () => map.scrollWheelZoom.disable());
addBasemap(map, element.dataset);

// One tooltip and one click handler serve every marker: thousands of their own would be slow to make.
const shapes = L.featureGroup().addTo(map).bindTooltip((shape) => textNode(shape.label));
shapes.on("click", ({ propagatedFrom: { code } }) => {
  if (code && !element.classList.contains("drawing")) location.assign(`${element.dataset.shipmentsUrl}${encodeURIComponent(code)}/`);
});
const names = L.layerGroup().addTo(map);
const drawn = { truck: new Map(), store: new Map(), hazard: new Map(), route: new Map() };
let framed = 0;

const draw = {
  truck(code, [lat, lng, state, tempC], marker = L.circleMarker([lat, lng], STYLES.truck)) {
    const [fillColor, note] = STATES[state];
    const label = `${code}${tempC === null ? "" : ` · ${tempC.toFixed(1)} °C`}${note}`;
    return Object.assign(marker.setLatLng([lat, lng]).setStyle({ fillColor }), { code, label, troubled: Boolean(note) });
  },
  store(_, [name, lat, lng, min, max, free]) {
    const label = `${name} · ${min} to ${max} °C · room for ${Math.max(0, free).toLocaleString("en")} units`;
    return Object.assign(L.circleMarker([lat, lng], STYLES.store), { label });
  },
  hazard: (_, [label, lat, lng, km]) => Object.assign(L.circle([lat, lng], { ...STYLES.hazard, radius: km * 1000 }), { label }),
  route: (_, [points, diverted]) => Object.assign(L.polyline(points, diverted ? STYLES.diversion : STYLES.plan), { diverted }),
};

subscribe((changes) => {
  if (!changes.length) return;
  for (const [name, part] of changes) {
    const [, kind, id] = name.match(/(\w+):(.*)/);
    const before = drawn[kind].get(id);
    const shape = part && draw[kind](id, part, before);
    if (shape === before) continue;
    if (before) shapes.removeLayer(before);
    if (!shape) drawn[kind].delete(id);
    else drawn[kind].set(id, shape.addTo(shapes));
    if (shape && kind !== "truck") shape.bringToBack();
  }
  arrange();
  frame();
  Object.assign(element.dataset, { trucks: drawn.truck.size, stores: drawn.store.size, hazards: drawn.hazard.size, routes: drawn.route.size });
});

/** Areas lie under everything and trucks in trouble over everything. A few trucks are named. */
function arrange() {
  const trucks = [...drawn.truck.values()];
  for (const hazard of drawn.hazard.values()) hazard.bringToBack();
  for (const truck of trucks) {
    const radius = trucks.length > CROWD && !truck.troubled ? 3.5 : 7;
    if (truck.getRadius() !== radius) truck.setRadius(radius);
    if (truck.troubled) truck.bringToFront();
  }
  names.clearLayers();
  for (const truck of trucks.length <= MOST_NAMED_TRUCKS ? trucks : []) {
    const options = { permanent: true, direction: "left", offset: [-6, 0], content: textNode(truck.label) };
    L.tooltip(truck.getLatLng(), options).addTo(names);
  }
}

/** Frames each better subject once: stores, then trips, then a single truck's diversion. Otherwise the view is the user's. */
function frame() {
  const routes = [...drawn.route.values()];
  const diversions = "closeUp" in element.dataset ? routes.filter((route) => route.diverted) : [];
  const subjects = [[], [...drawn.store.values()], [...routes, ...drawn.truck.values()], diversions];
  const best = subjects.findLastIndex((subject) => subject.length);
  if (best <= framed) return;
  const points = subjects[best].flatMap((shape) => shape.getLatLngs?.() ?? [shape.getLatLng()]);
  map.fitBounds(points, { padding: [30, 30], maxZoom: 9, animate: false });
  framed = best;
}
