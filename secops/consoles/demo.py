"""The mock SOC console of `sentinel demo`."""

import json
from collections import Counter
from typing import Any
from urllib.parse import quote

from django.conf import settings
from django.template.defaultfilters import pluralize

from audit.refusals import Refused
from secops.consoles import http
from secops.consoles.base import Adapter, Hint, Observation, Reader, Remediator, Remedy, Stance
from secops.consoles.browser import Allowlist, GuardedBrowser, NoBrowser
from secops.entities import Entity, Kind, named
from secops.models import Alert

KINDS: tuple[Kind, ...] = ("host", "user", "ip")
# What each type of log event says about the record that it is on.
EVENTS: dict[str, tuple[Stance, int, str]] = {
    "office_spawned_shell": ("threat", 1, "an Office document started a shell"),
    "beacon": ("threat", 1, "it called one outside address at a steady interval"),
    "credential_dump": ("threat", 2, "a process read credentials from memory"),
    "impossible_travel": ("threat", 2, "it logged in from two places too far apart for one person"),
    "mfa_fatigue": ("threat", 1, "a burst of MFA prompts ended in an approval"),
    "new_destination": ("threat", 1, "it sent data to an address that it has never used"),
    "approved_change": ("benign", 2, "the activity matches an approved change"),
    "signature_withdrawn": ("false_alarm", 2, "the vendor has withdrawn the signature that fired"),
}


def _url(path: str = "") -> str:
    # Not stored with the integration: a restart on another port must not void a pending approval.
    if not settings.ENV.demo_url:
        raise Refused("The demo console is served only by `sentinel demo`.")
    return f"{settings.ENV.demo_url}/demo-console{path}"


def _path(kind: str, name: str) -> str:
    return f"/{kind}/{quote(name, safe='')}/"


class Records(Reader):
    kinds = KINDS
    tells = "The SOC console's record of a host, user or address: its facts and its recent log events."

    def look_up(self, entity: Entity, alert: Alert) -> Observation:
        record, screenshot = self._read(_path(*entity.key))
        if not record["known"]:
            return Observation(f"The console has no record of {entity.value}.", screenshot=screenshot)
        facts, logs = record["facts"], record["logs"]
        related = [each for part in [facts, *logs] for kind in KINDS for each in named(kind, part.get(kind))]
        summary = f"{entity.value}: {facts['description']}. {len(logs)} log event{pluralize(logs)}."
        return Observation(summary, record, related, _hints(entity, record), screenshot)

    def _read(self, path: str) -> tuple[dict[str, Any], bytes | None]:
        headers = http.bearer(self.access.secret)
        allowlist = Allowlist(_url(), [*(f"/{kind}/*/" for kind in KINDS), "/style.css"])
        try:
            visit = GuardedBrowser(allowlist, http.connect(headers), secret=self.access.secret).visit(path)
        except NoBrowser:
            return http.call("GET", _url(f"/api{path}"), headers=headers), None
        return json.loads(visit.record or ""), visit.screenshot


def _hints(entity: Entity, record: dict[str, Any]) -> list[Hint]:
    hints = []
    for event, times in Counter(line["event"] for line in record["logs"] if line["event"] in EVENTS).items():
        stance, weight, meaning = EVENTS[event]
        hints.append(Hint(entity, stance, f"On {entity.value}, {meaning}{f' ({times} events)' * (times > 1)}.", weight))
    if record["facts"].get("reputation") == "malicious":
        hints.append(Hint(entity, "threat", f"Threat intelligence lists {entity.value} as malicious.", weight=2))
    if record["contained_by"]:
        hints.append(Hint(entity, "contained", "It is already contained."))
    return hints


class Quarantine(Remediator):
    kind = "host"

    def send(self, tag: str) -> None:
        self._call("PUT", f"containment/{tag}/")

    def is_in_place(self, tag: str) -> bool:
        return bool(self._call("GET").get("contained_by") == tag)

    def undo(self, tag: str) -> None:
        self._call("DELETE", f"containment/{tag}/")

    def _call(self, method: str, rest: str = "") -> Any:
        return http.call(
            method, _url(f"/api{_path(self.kind, self.target)}{rest}"), headers=http.bearer(self.access.secret)
        )


class Disable(Quarantine):
    kind = "user"


DEMO = Adapter(
    "Demo console",
    Records,
    (
        Remedy("quarantine_host", "host", "The host is cut off from the network until it is released.", Quarantine),
        Remedy("disable_account", "user", "The account can no longer log in until it is enabled.", Disable),
    ),
    schemes=(),
)
