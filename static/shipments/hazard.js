// Fills the hazard form from two clicks on the map: its centre, and then its edge.
import { colour } from "../site/drawing.js";
import { map } from "./map.js";

const form = document.getElementById("new-hazard");
const hint = document.getElementById("drawing-hint");
const outline = L.circle([0, 0], { color: colour("bad"), weight: 2, interactive: false, radius: 1 });

document.getElementById("draw-hazard").addEventListener("click", () => {
  stop("Click the hazard’s centre.");
  outline.remove();
  map.getContainer().classList.add("drawing");
  map.getContainer().scrollIntoView({ block: "nearest" });
  map.on("click", placeCentre);
});

function placeCentre({ latlng }) {
  outline.setLatLng(latlng).setRadius(1).addTo(map);
  hint.textContent = "Now click its edge.";
  map.off("click", placeCentre).on("mousemove", stretch).on("click", placeEdge);
}

function stretch({ latlng }) {
  outline.setRadius(map.distance(outline.getLatLng(), latlng));
}

function placeEdge(event) {
  stretch(event);
  const { lat, lng } = outline.getLatLng().wrap();
  form.elements.place.value = `${lat.toFixed(4)}, ${lng.toFixed(4)}`;
  form.elements.radius_km.value = Math.max(0.1, outline.getRadius() / 1000).toFixed(1);
  stop("Name it, and add it.");
  form.elements.name.focus();
}

function stop(text) {
  hint.textContent = text;
  map.getContainer().classList.remove("drawing");
  map.off("click", placeCentre).off("click", placeEdge).off("mousemove", stretch);
}
