from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from audit.canonical import canonical_json
from secops import severity
from secops.entities import Entity, as_network, named
from secops.intake.signal import Signal, Unreadable, dig, items, moment, text, whole_number


def parse(webhook: dict[str, Any]) -> Iterator[Signal]:
    if not isinstance(webhook.get("alerts"), list):
        raise Unreadable("it has no `alerts` list")
    readable, all_resolved = 0, text(webhook, "status").lower() == "resolved"
    for alert in items(webhook, "alerts"):
        if not (labels := labels_of(alert)):
            continue
        readable += 1
        started, status = moment(alert.get("startsAt")), text(alert, "status")
        fingerprint = text(alert, "fingerprint")
        yield Signal(
            title=labels.get("alertname") or text(alert, "annotations.summary") or "Unnamed alert",
            severity=severity.from_word(dig(alert, "labels.severity", "annotations.severity")),
            entities=entities_in(labels) + named("alert", fingerprint),
            raw=alert,
            at=started,
            description=text(alert, "annotations.description", "annotations.summary"),
            own_id=canonical_json([fingerprint or labels, started]),
            # Each alert has its own status: a firing webhook can hold resolved ones.
            resolved=status.lower() == "resolved" if status else all_resolved,
            labels=labels,
        )
    if unreadable := len(webhook["alerts"]) - readable:
        raise Unreadable(f"{unreadable} of its `alerts` have no `labels`")
    if left_out := whole_number(webhook.get("truncatedAlerts")):
        raise Unreadable(f"its sender left out {left_out} more alerts. Set its `max_alerts` to 0")


def labels_of(alert: dict[str, Any], key: str = "labels") -> dict[str, str]:
    labels = alert.get(key)
    return {name: str(value) for name, value in labels.items()} if isinstance(labels, dict) else {}


def entities_in(labels: dict[str, str]) -> list[Entity]:
    return [
        *named("ip", *map(labels.get, ("src_ip", "source_ip", "srcip", "client_ip", "remote_addr")), acting=True),
        *named("ip", *map(labels.get, ("ip", "dest_ip", "dst_ip"))),
        *named("host", _without_port(labels.get("instance", "")), *map(labels.get, ("host", "hostname", "node"))),
        *named("user", *map(labels.get, ("user", "username"))),
        *named("container", *map(labels.get, ("pod", "container"))),
    ]


def _without_port(instance: str) -> str:
    if ":" in instance and not as_network(instance):
        with suppress(ValueError):
            return urlsplit(instance if "://" in instance else f"//{instance}").hostname or ""
    return instance
