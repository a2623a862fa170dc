from collections.abc import Iterator
from typing import Any

from shipments.telemetry.trackers.report import Report, iso_time, position_in


def translate(content: Any) -> Iterator[Report]:
    """A flat object, {ts, values}, or a list of those. The token names the device, so it is filled in later."""
    for item in content if isinstance(content, list) else [content]:
        values = item.get("values", item)
        yield Report("", iso_time(item.get("ts")), values, *position_in(values))
