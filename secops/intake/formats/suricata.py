from collections.abc import Iterator
from typing import Any

from secops.entities import named
from secops.intake.signal import Signal, dig, moment, required, text, whole_number
from secops.severity import Severity

SEVERITIES = {None: Severity.MEDIUM, 1: Severity.HIGH, 2: Severity.MEDIUM, 3: Severity.LOW}  # 1 is the worst.


def parse(event: dict[str, Any]) -> Iterator[Signal]:
    if required(event, "event_type") != "alert":
        return  # The same log holds flows, DNS and statistics.
    yield Signal(
        title=required(event, "alert.signature"),
        severity=SEVERITIES.get(whole_number(dig(event, "alert.severity")), Severity.INFO),
        entities=[*named("ip", event.get("src_ip"), acting=True), *named("ip", event.get("dest_ip"))],
        raw=event,
        at=moment(event.get("timestamp")),
        description=text(event, "alert.category"),
    )
