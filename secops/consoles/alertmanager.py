"""Alertmanager's v2 API, which Grafana also serves under a prefix. A credential is a bearer token."""

from dataclasses import replace
from datetime import timedelta
from typing import Any

from django.utils import timezone

from audit.refusals import Refused
from secops.consoles import http
from secops.consoles.base import Access, Adapter, Hint, Observation, Options, Reader, Remediator, Remedy, before_sending
from secops.entities import Entity
from secops.intake.formats.alertmanager import entities_in, labels_of
from secops.models import Alert

ALERTS_SHOWN = 20


class AlertmanagerOptions(Options):
    prefix: str = ""


class GrafanaOptions(Options):
    prefix: str = "/api/alertmanager/grafana"


def _call(access: Access, method: str, path: str, **request: Any) -> Any:
    url = f"{access.url}{access.options.prefix}/api/v2/{path}"
    return http.call(method, url, headers=http.bearer(access.optional_secret), **request)


class FiringAlerts(Reader):
    kinds = ("alert", "host", "ip", "user", "container")
    tells = "The alerts that are firing now about an entity, and whether they are silenced."

    def look_up(self, entity: Entity, alert: Alert) -> Observation:
        firing = [
            {"labels": labels_of(each), "since": each["startsAt"], "silenced": bool(each["status"]["silencedBy"])}
            for each in _call(self.access, "GET", "alerts")
            if entity.key in [("alert", each["fingerprint"]), *(found.key for found in entities_in(labels_of(each)))]
        ]
        hints, others = [], {each["labels"].get("alertname") for each in firing} - {alert.title}
        if entity.kind == "alert" and any(each["silenced"] for each in firing):
            hints.append(Hint(entity, "contained", "It is already silenced."))
        if entity.acting and others:
            hints.append(Hint(entity, "threat", f"{entity.value} is in {len(others)} other firing rule(s)."))
        return Observation(
            f"{len(firing)} alert(s) firing for {entity}.", {"alerts": firing[:ALERTS_SHOWN]}, hints=hints
        )


class Silence(Remediator):
    def send(self, tag: str) -> None:
        labels, now = self.parameters["labels"], timezone.now()
        with before_sending():
            firing = _call(self.access, "GET", "alerts")
        if not any(each["fingerprint"] == self.target and labels.items() <= each["labels"].items() for each in firing):
            raise Refused("No alert with that fingerprint and those labels is firing there.")
        silence = {
            "matchers": [{"name": name, "value": value, "isRegex": False} for name, value in labels.items()],
            "startsAt": now.isoformat(),
            "endsAt": (now + timedelta(minutes=self.parameters["minutes"])).isoformat(),
            "createdBy": "Sentinel",
            "comment": f"Approved in Sentinel as action {tag}",
        }
        _call(self.access, "POST", "silences", json=silence)

    def is_in_place(self, tag: str) -> bool:
        return bool(self._ids(tag))

    def undo(self, tag: str) -> None:
        for silence_id in self._ids(tag):
            _call(self.access, "DELETE", f"silence/{silence_id}")

    def _ids(self, tag: str) -> list[str]:
        silences = _call(self.access, "GET", "silences")
        return [each["id"] for each in silences if tag in each["comment"] and each["status"]["state"] != "expired"]


SILENCE = Remedy(
    "silence_alert",
    "alert",
    "Alerts with all of these labels notify nobody until the silence ends. It hides a signal and contains nothing.",
    Silence,
    minutes=(120, 10_080),
    contains=False,
    particulars=lambda alert: {"labels": alert.labels},
)
ALERTMANAGER = Adapter("Alertmanager", FiringAlerts, (SILENCE,), options=AlertmanagerOptions)
GRAFANA = replace(ALERTMANAGER, label="Grafana", options=GrafanaOptions)
