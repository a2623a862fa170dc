// What every live page shares: the connection's state, and data that arrives inside panels.

const lostNotice = document.getElementById("connection-lost"); // Only on a page that has a socket.
document.addEventListener("htmx:wsOpen", () => (lostNotice.hidden = true));
document.addEventListener("htmx:wsClose", ({ detail }) => {
  lostNotice.hidden = false;
  if (detail.event.code === 1008) location.reload(); // The session has ended: go to the login page.
});
htmx.config.wsReconnectDelay = (retries) => Math.min(5000, 250 * 2 ** retries) * (0.5 + Math.random());

export function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** Calls `draw` with a panel's JSON now, and again whenever it changes. */
export function follow(panelId, draw) {
  let drawn;
  const redraw = () => {
    const json = document.getElementById(panelId).dataset.json;
    if (json !== drawn) draw(JSON.parse((drawn = json)));
  };
  redraw();
  document.addEventListener("htmx:wsAfterMessage", redraw);
}

/** Leaflet treats a string as HTML, so names go in as nodes. */
export function textNode(text) {
  return Object.assign(document.createElement("span"), { textContent: text });
}
