"""CrowdSec's local API. The reader holds a bouncer key, the remediator `machine_id:password`."""

from functools import cached_property
from typing import Any

from django.utils import timezone

from secops.consoles import http
from secops.consoles.base import Adapter, Hint, Observation, Reader, Remediator, Remedy, before_sending
from secops.entities import Entity
from secops.intake.formats.crowdsec import OWN_BANS
from secops.models import Alert


class Decisions(Reader):
    kinds = ("ip",)
    tells = "Whether CrowdSec has a decision, such as a ban, in force against an address."

    def look_up(self, entity: Entity, alert: Alert) -> Observation:
        # Never /decisions/stream: reading that moves a cursor.
        query = {"range" if "/" in entity.value else "ip": entity.value}
        found = http.call(
            "GET", f"{self.access.url}/v1/decisions", params=query, headers={"X-Api-Key": self.access.secret}
        )
        if not found:
            return Observation(f"CrowdSec has no decision against {entity.value}.")
        summary = f"CrowdSec has a {found[0]['type']} on {entity.value} for {found[0]['scenario']}."
        hints = [Hint(entity, "threat", summary, weight=2)]
        if any(each["type"] == "ban" for each in found):
            hints.append(Hint(entity, "contained", "It is already banned."))
        return Observation(summary, {"decisions": found}, hints=hints)


class Ban(Remediator):
    def send(self, tag: str) -> None:
        now, scenario = timezone.now().isoformat(), OWN_BANS + tag
        source = {"scope": "Range" if "/" in self.target else "Ip", "value": self.target}
        decision = {
            "type": "ban",
            "duration": f"{self.parameters['minutes']}m",
            "origin": "sentinel",
            "scenario": scenario,
        }
        alert = {
            "scenario": scenario,
            "scenario_hash": "",
            "scenario_version": "",
            "message": "Approved in Sentinel",
            "events_count": 1,
            "events": [],
            "start_at": now,
            "stop_at": now,
            "capacity": 0,
            "leakspeed": "0",
            "simulated": False,
            "source": source | {source["scope"].lower(): self.target},
            "decisions": [decision | source],
        }
        with before_sending():
            headers = http.bearer(self._token)
        http.call("POST", f"{self.access.url}/v1/alerts", headers=headers, json=[alert])

    def is_in_place(self, tag: str) -> bool:
        return bool(self._active_decisions(tag))

    def undo(self, tag: str) -> None:
        for decision in self._active_decisions(tag):
            self._call("DELETE", f"decisions/{decision['id']}")  # A filtered delete would remove others' bans too.

    def _active_decisions(self, tag: str) -> list[dict[str, Any]]:
        alerts = self._call("GET", "alerts", params={"scenario": OWN_BANS + tag, "has_active_decision": "true"})
        decisions = [decision for alert in alerts or [] for decision in alert["decisions"]]
        # A deleted decision stays listed, with a duration that has run out.
        return [
            each for each in decisions if each["scenario"] == OWN_BANS + tag and not each["duration"].startswith("-")
        ]

    def _call(self, method: str, path: str, **request: Any) -> Any:
        return http.call(method, f"{self.access.url}/v1/{path}", headers=http.bearer(self._token), **request)

    @cached_property
    def _token(self) -> str:
        machine, _, password = self.access.secret.partition(":")
        login = {"machine_id": machine, "password": password}
        return str(http.call("POST", f"{self.access.url}/v1/watchers/login", json=login)["token"])


CROWDSEC = Adapter(
    "CrowdSec",
    Decisions,
    (Remedy("ban_ip", "ip", "CrowdSec's bouncers block the address until the ban ends.", Ban, minutes=(240, 43_200)),),
)
