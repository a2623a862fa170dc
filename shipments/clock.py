from datetime import UTC, datetime

from django.utils import timezone


def instant(seconds: float) -> datetime:
    """The rules count in Unix seconds; everything else uses datetimes."""
    return datetime.fromtimestamp(seconds, UTC)


def spoken(at: datetime) -> str:
    return f"{timezone.localtime(at):%d %b %H:%M %Z}"
