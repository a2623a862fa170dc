// The socket behind every page. A message holds the parts that changed: HTML for an element, or data for the map.
import { Idiomorph } from "../vendor/idiomorph/idiomorph.esm.js";
import { localise } from "./times.js";

const SILENT_FOR_MS = 40_000; // The server sends a heartbeat every 30 seconds.
const SIGNED_OUT = 1008;

const lostNotice = document.getElementById("connection-lost");
const failedNotice = document.getElementById("request-failed");
const data = new Map();
const listeners = [];

function connect(retries = 0) {
  const socket = new WebSocket(new URL(document.body.dataset.feed, location.href.replace(/^http/, "ws")));
  let watchdog = setTimeout(giveUp, SILENT_FOR_MS);
  let isFresh = true;

  function giveUp({ code } = {}) {
    clearTimeout(watchdog);
    removeEventListener("offline", giveUp);
    socket.onmessage = socket.onclose = null;
    socket.close();
    lostNotice.hidden = false;
    if (code === SIGNED_OUT) location.replace("/");
    else setTimeout(connect, Math.min(5000, 250 * 2 ** retries) * (0.5 + Math.random()), retries + 1);
  }

  addEventListener("offline", giveUp);
  socket.onclose = giveUp;
  socket.onmessage = (message) => {
    const parts = JSON.parse(message.data);
    if (parts.heartbeat) {
      clearTimeout(watchdog);
      watchdog = setTimeout(giveUp, SILENT_FOR_MS);
    }
    // Everything is sent again after a reconnection, except what has gone in the meantime.
    if (isFresh) apply(Object.fromEntries([...data.keys()].map((name) => [name, null])));
    [isFresh, retries, lostNotice.hidden] = [false, 0, true];
    apply(parts);
  };
}

function apply(parts) {
  const changes = [];
  for (const [name, part] of Object.entries(parts)) {
    if (typeof part === "string") morph(document.getElementById(name), part);
    else if (name.includes(":")) changes.push([name, part]);
  }
  for (const [name, part] of changes) part ? data.set(name, part) : data.delete(name);
  for (const listener of listeners) listener(changes);
}

/** Touches only what differs, so that focus, selections and scroll positions stay. */
function morph(panel, html) {
  if (!panel) return;
  const draft = Object.assign(document.createElement("template"), { innerHTML: html }).content;
  localise(draft);
  const isTheUsers = (name, node) => name === "open" || (name === "value" && node.matches("input:not([type=hidden])"));
  const callbacks = { beforeAttributeUpdated: (name, node) => !isTheUsers(name, node) };
  keepRowsInUse(panel, draft);
  const { id } = panel;
  Idiomorph.morph(panel, draft.firstElementChild, { callbacks });
  htmx.process(document.getElementById(id));
}

/** A row that newer ones have pushed out of its list stays for as long as someone is typing in it. */
function keepRowsInUse(panel, draft) {
  const inUse = [...panel.querySelectorAll("li input:not([type=hidden])")].filter((input) => input.value || input.matches(":focus"));
  for (const row of new Set(inUse.map((input) => input.closest("li")))) {
    if (!draft.getElementById(row.id)) draft.querySelector("ul")?.append(row.cloneNode(true));
  }
}

/** Calls `listener` with `[name, data]` pairs: all of them now, and then those that change. Null means gone. */
export function subscribe(listener) {
  listeners.push(listener);
  listener([...data]);
}

if (document.body.dataset.feed) connect();

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.requestConfig.verb !== "post") return;
  failedNotice.hidden = detail.successful === true;
  if (detail.successful && detail.elt.matches("li form")) detail.elt.closest("li").remove(); // It has been dealt with.
});
