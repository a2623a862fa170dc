// The ground under the trucks: tiles if a server is set, and otherwise an outline that works offline.
import { colour, textNode } from "../site/drawing.js";

const MOST_CITY_LABELS = 22;
const CREDIT = 'Natural Earth, <a href="https://www.geonames.org/">GeoNames</a>';

const load = async (name) => (await fetch(new URL(`../vendor/map/${name}.json`, import.meta.url))).json();

export async function addBasemap(map, { tileUrl, tileCredit }) {
  if (tileUrl) {
    L.tileLayer(tileUrl, { attribution: textNode(tileCredit).innerHTML }).addTo(map);
    return;
  }
  map.attributionControl.addAttribution(CREDIT);
  map.createPane("cities").style.zIndex = 300;
  const [land, cities] = await Promise.all([load("land"), load("cities")]);
  const style = { color: colour("line"), weight: 1, fillColor: colour("land"), fillOpacity: 1, interactive: false };
  L.polygon(land, { ...style, renderer: L.canvas({ pane: "tilePane", padding: 1 }) }).addTo(map);

  const labels = L.layerGroup().addTo(map);
  const label = () => labelCities(map, labels.clearLayers(), cities);
  map.on("moveend", label);
  label();
}

function labelCities(map, labels, cities) {
  const bounds = map.getBounds();
  const taken = [];
  for (const [name, lat, lng] of cities) {
    if (!bounds.contains([lat, lng])) continue;
    const spot = map.latLngToContainerPoint([lat, lng]);
    if (taken.some((other) => Math.abs(other.x - spot.x) < 100 && Math.abs(other.y - spot.y) < 36)) continue;
    const icon = L.divIcon({ className: "city", html: textNode(name), iconSize: null, iconAnchor: [0, 8] });
    L.marker([lat, lng], { icon, pane: "cities", interactive: false, keyboard: false }).addTo(labels);
    if (taken.push(spot) === MOST_CITY_LABELS) return;
  }
}
