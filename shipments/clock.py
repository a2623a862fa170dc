import re
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo

from django.core.exceptions import ValidationError
from django.utils import timezone


def instant(seconds: float) -> datetime:
    """The rules count in Unix seconds; everything else uses datetimes."""
    return datetime.fromtimestamp(seconds, UTC)


def spoken(at: datetime) -> str:
    """For sentences that are stored, which must not depend on who was logged in."""
    return f"{timezone.localtime(at, timezone.get_default_timezone()):%d %b %H:%M %Z}"


def zone_named(name: str) -> tzinfo:
    """A zone from the time zone database, or a fixed offset such as UTC+05:30."""
    try:
        if offset := re.fullmatch(r"(?i)(?:UTC|GMT)? ?([+-])(\d{1,2})(?::?([0-5]\d))?", name):
            return timezone.get_fixed_timezone(int(f"{offset[1]}1") * (int(offset[2]) * 60 + int(offset[3] or 0)))
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValidationError("Use a name such as Asia/Kolkata, or an offset such as UTC+05:30.") from None


def validate_zone(name: str) -> None:
    zone_named(name)
