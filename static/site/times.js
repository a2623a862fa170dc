// Times in the user's own zone. Without an account, that is the browser's.

const browserZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

export const zone = isKnown(document.documentElement.dataset.zone) ? document.documentElement.dataset.zone : browserZone;

const usual = { timeZone: zone, day: "2-digit", month: "short", hour: "2-digit", minute: "2-digit", timeZoneName: "short" };
const brief = new Intl.DateTimeFormat("en-GB", usual);
const precise = new Intl.DateTimeFormat("en-GB", { ...usual, year: "numeric", second: "2-digit" });

function isKnown(timeZone) {
  try {
    return timeZone && new Intl.DateTimeFormat("en-GB", { timeZone });
  } catch {
    return false;
  }
}

export function localise(root) {
  for (const time of root.querySelectorAll("time[datetime]")) {
    time.textContent = (time.classList.contains("precise") ? precise : brief).format(new Date(time.dateTime));
  }
}

localise(document);
for (const field of document.querySelectorAll("[data-browser-zone]")) field.value = browserZone;
