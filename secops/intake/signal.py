"""What every format is turned into, and the tools for reading loose JSON."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from secops.entities import Entity
from secops.severity import Severity

MILLISECONDS_FROM = 10**11


class Unreadable(Exception):
    """The message names the cause, for the sender and the administrator."""


@dataclass
class Signal:
    """One report that something is wrong, or no longer is."""

    title: str
    severity: Severity
    entities: list[Entity]
    raw: Any
    at: datetime | None = None
    description: str = ""
    own_id: str = ""
    """The sender's id for the episode. Without one, the rule and the entities identify it."""
    resolved: bool = False
    events: int = 1
    labels: dict[str, str] = field(default_factory=dict)


def dig(document: Any, *paths: str) -> Any:
    """The first value found. A path may be nested objects, or one key with dots in it."""
    for path in paths:
        if not isinstance(document, dict):
            break
        head, _, rest = path.partition(".")
        value = document[path] if path in document else dig(document.get(head), rest) if rest else None
        if value not in (None, ""):
            return value
    return None


def text(document: Any, *paths: str) -> str:
    value = dig(document, *paths)
    return str(value) if isinstance(value, str | int) else ""


def required(document: Any, *paths: str) -> str:
    if value := text(document, *paths).strip():
        return value
    raise Unreadable(f"it has no `{paths[0]}`")


def items(document: Any, path: str) -> list[dict[str, Any]]:
    value = dig(document, path)
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def whole_number(value: Any) -> int | None:
    with suppress(TypeError, ValueError, OverflowError):
        return int(value)
    return None


def moment(value: Any) -> datetime | None:
    """From ISO 8601, or Unix seconds or milliseconds."""
    with suppress(TypeError, ValueError, OverflowError, OSError):
        if isinstance(value, str) and not value.isdigit():
            at = datetime.fromisoformat(value)
        else:
            at = datetime.fromtimestamp(float(value) / (1000 if float(value) > MILLISECONDS_FROM else 1), UTC)
        if 1970 < at.year < 3000:
            return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)
    return None
