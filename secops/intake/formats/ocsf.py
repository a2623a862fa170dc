from collections.abc import Iterator
from typing import Any

from secops import severity
from secops.entities import MOST_LISTED, Entity, Kind, named
from secops.intake.signal import Signal, dig, items, moment, required, text, whole_number
from secops.severity import Severity

OBSERVABLE_KINDS: dict[int | None, Kind] = {1: "host", 2: "ip", 4: "user", 10: "resource"}
CLOSE_ACTIVITY = 3


def parse(finding: dict[str, Any]) -> Iterator[Signal]:
    level = whole_number(finding.get("severity_id")) or 0
    entities = [
        entity for part in [finding, *items(finding, "evidences")[:MOST_LISTED]] for entity in _entities_in(part)
    ]
    for observable in items(finding, "observables")[:MOST_LISTED]:
        if kind := OBSERVABLE_KINDS.get(whole_number(observable.get("type_id"))):
            entities += named(kind, observable.get("value"))
    yield Signal(
        title=required(finding, "finding_info.title", "finding.title", "message"),
        severity=Severity(min(level, 5)) if 1 <= level <= 6 else severity.from_word(finding.get("severity")),
        entities=entities + named("resource", [each.get("uid") for each in items(finding, "resources")]),
        raw=finding,
        at=moment(dig(finding, "time", "time_dt")),
        description=text(finding, "status_detail", "finding_info.desc", "finding.desc", "message"),
        own_id=text(finding, "finding_info.uid", "finding.uid", "metadata.uid"),
        resolved=_is_over(finding),
    )


def _entities_in(part: dict[str, Any]) -> list[Entity]:
    return [
        *named("ip", dig(part, "src_endpoint.ip"), acting=True),
        *named("ip", dig(part, "dst_endpoint.ip"), dig(part, "device.ip")),
        *named("host", dig(part, "device.hostname"), dig(part, "dst_endpoint.hostname")),
        *named("user", dig(part, "actor.user.name"), dig(part, "user.name")),
    ]


def _is_over(finding: dict[str, Any]) -> bool:
    """A check that passed keeps the severity that it would have had on failing."""
    if text(finding, "status_code", "compliance.status").lower() in ("pass", "passed"):
        return True
    # Outside the Findings category the same ids mean other things.
    is_finding = dig(finding, "finding_info", "finding") is not None
    ended = finding.get("status_id") in (3, 4, 5) or text(finding, "status").lower() in (
        "suppressed",
        "resolved",
        "archived",
    )
    return is_finding and (ended or finding.get("activity_id") == CLOSE_ACTIVITY)
