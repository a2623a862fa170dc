// What maps and charts share.

export function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** Leaflet treats a string as HTML, so names go in as nodes. */
export function textNode(text) {
  return Object.assign(document.createElement("span"), { textContent: text });
}
