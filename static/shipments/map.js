import { colour, follow, textNode } from "../site/live.js";
import { addBasemap } from "./basemap.js";

const MOST_NAMED_TRUCKS = 12;
const STATES = {
  ok: [colour("good"), ""],
  released: [colour("good"), ""],
  alarm: [colour("warn"), " · alarm"],
  at_risk: [colour("warn"), " · at risk"],
  on_hold: [colour("bad"), " · on hold"],
  rejected: [colour("bad"), " · rejected"],
};

const element = document.getElementById("map");
const map = L.map(element, { preferCanvas: true, minZoom: 2, maxZoom: 15, zoomSnap: 0.25, scrollWheelZoom: false });
map.setView([20, 20], 2).attributionControl.setPrefix(false);
map.on("focus", () => map.scrollWheelZoom.enable()).on("blur", () => map.scrollWheelZoom.disable());
addBasemap(map, element.dataset);

const places = L.featureGroup().addTo(map);
const routes = L.featureGroup().addTo(map);
const trucks = new Map();
let framed = null;

follow("places", ({ stores, hazards }) => {
  places.clearLayers();
  const area = { color: colour("warn"), weight: 1, dashArray: "4 4", fillOpacity: 0.1 };
  for (const [name, lat, lng, km] of hazards) {
    L.circle([lat, lng], { ...area, radius: km * 1000 }).bindTooltip(textNode(name)).addTo(places);
  }
  const ring = { radius: 4, color: colour("accent"), weight: 2, fillColor: colour("card"), fillOpacity: 1 };
  for (const [name, lat, lng, min, max] of stores) {
    L.circleMarker([lat, lng], ring).bindTooltip(() => textNode(`${name}, ${min} to ${max} °C`)).addTo(places);
  }
  places.bringToBack();
  routes.bringToBack();
});

follow("trucks", (data) => {
  routes.clearLayers();
  const planned = { color: colour("muted"), weight: 1.5, dashArray: "5 5", interactive: false };
  const diverted = { color: colour("route"), weight: 4, interactive: false };
  for (const route of data.routes) L.polyline(route.points, route.diverted ? diverted : planned).addTo(routes);
  routes.bringToBack();
  moveTrucks(data.trucks);
  frame(data);
});

function moveTrucks(current) {
  const gone = new Set(trucks.keys());
  for (const [code, lat, lng, state] of current) {
    gone.delete(code);
    if (!trucks.has(code)) trucks.set(code, newTruck(code, [lat, lng], current.length <= MOST_NAMED_TRUCKS));
    const [fillColor, note] = STATES[state];
    trucks.get(code).setLatLng([lat, lng]).setStyle({ fillColor }).setTooltipContent(textNode(code + note)).bringToFront();
  }
  for (const code of gone) {
    trucks.get(code).remove();
    trucks.delete(code);
  }
}

function newTruck(code, position, permanent) {
  return L.circleMarker(position, { radius: 7, color: colour("card"), weight: 2, fillOpacity: 1 })
    .bindTooltip("", { permanent, direction: "left", offset: [-6, 0] })
    .on("click", () => location.assign(`${element.dataset.shipmentsUrl}${encodeURIComponent(code)}/`))
    .addTo(map);
}

/** Frames the trips once, and a single truck's diversion when it comes. Otherwise the view is the user's. */
function frame(data) {
  const diversion = "closeUp" in element.dataset && data.routes.findLast((route) => route.diverted);
  const subject = diversion ? "diversion" : "trips";
  const points = diversion ? diversion.points : [...data.routes.flatMap((route) => route.points), ...data.trucks.map((truck) => truck.slice(1, 3))];
  if (framed === subject || !points.length) return;
  map.fitBounds(points, { padding: [30, 30], maxZoom: 9, animate: false });
  framed = subject;
}
