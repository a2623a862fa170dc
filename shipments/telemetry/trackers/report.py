from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

MILLISECONDS_FROM = 10**11


@dataclass
class Report:
    """One message from a tracker, before its device's settings say which value is the cargo's."""

    device: str
    at: Any
    values: Mapping[str, Any]
    lat: Any = None
    lng: Any = None
    usual_fields: Sequence[str] = ("temp_c", "temperature", "temp", "temp1", "temperature_1")

    def value(self, path: str) -> Any:
        found: Any = self.values
        for name in [path] if path in found else path.split("."):
            found = found.get(name) if isinstance(found, Mapping) else None
        return found


def number(value: Any) -> Any:
    """Trackers send numbers as text too. Anything else is passed on, to be refused with its reason."""
    with suppress(TypeError, ValueError, OverflowError):
        return value if isinstance(value, bool) else float(value)
    return value


def iso_time(value: Any) -> Any:
    """From Unix seconds or milliseconds. Text is passed on, and no time at all means now."""
    if value is None:
        return datetime.now(UTC).isoformat()
    with suppress(TypeError, ValueError, OverflowError, OSError):
        count = float(value)
        return datetime.fromtimestamp(count / 1000 if count > MILLISECONDS_FROM else count, UTC).isoformat()
    return value


def position_in(values: Mapping[str, Any]) -> tuple[Any, Any]:
    return values.get("latitude", values.get("lat")), values.get("longitude", values.get("lon", values.get("lng")))
