from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from shipments.telemetry.trackers.report import Report, iso_time

CARGO_FIELDS = ("temp1", "bleTemp1", "tempProbe1")  # Never deviceTemp, which is the tracker's own.
FIX_STALE_AFTER = timedelta(minutes=10)


def translate(forwarded: Any) -> Iterator[Report]:
    position = forwarded["position"]
    # Traccar repeats fixTime while it has no GPS fix, so it cannot date a temperature.
    at = iso_time(position["deviceTime"])
    report = Report(
        str(forwarded["device"]["uniqueId"]), at, dict(position.get("attributes") or {}), usual_fields=CARGO_FIELDS
    )
    if position.get("valid", True) and not _is_stale(position.get("fixTime"), at):
        report.lat, report.lng = position.get("latitude"), position.get("longitude")
    yield report


def _is_stale(fixed_at: Any, at: Any) -> bool:
    with suppress(TypeError, ValueError):
        return datetime.fromisoformat(at) - datetime.fromisoformat(fixed_at) > FIX_STALE_AFTER
    return False
