from collections.abc import Iterator
from typing import Any

from secops.entities import named
from secops.intake.signal import Signal, dig, items, moment, required, text, whole_number
from secops.severity import Severity

OWN_BANS = "sentinel/"


def parse(alert: dict[str, Any]) -> Iterator[Signal]:
    scenario = required(alert, "scenario")
    if scenario.startswith(OWN_BANS):
        return  # CrowdSec announces Sentinel's own bans as alerts.
    meta = [pair for event in items(alert, "events") for pair in items(event, "meta")]

    def values(key: str) -> list[Any]:
        return [pair.get("value") for pair in meta if pair.get("key") == key]

    is_user = text(alert, "source.scope").lower() == "username"
    yield Signal(
        title=scenario,
        severity=Severity.MEDIUM,
        entities=[
            *named("user" if is_user else "ip", dig(alert, "source.value"), acting=True),
            *named("ip", dig(alert, "source.ip"), acting=True),
            *named("host", values("machine")),
            *named("user", values("target_user")),
        ],
        raw=alert,
        at=moment(dig(alert, "stop_at", "start_at")),
        description=text(alert, "message"),
        own_id=text(alert, "uuid"),
        events=whole_number(alert.get("events_count")) or 1,
    )
