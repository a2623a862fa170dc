from datetime import datetime

from django import template

from shipments import clock
from shipments.rules import ranking

register = template.Library()
register.filter(clock.instant)
register.filter(ranking.duration)


@register.filter
def age(at: datetime, now: datetime) -> str:
    """How long ago, by the shipment's own clock."""
    minutes = (now - at).total_seconds() / 60
    if minutes >= 48 * 60:
        return f"{minutes / 1440:.0f} days ago"
    return f"{ranking.duration(minutes)} ago" if minutes >= 1 else "just now"


@register.filter
def time_left(until: datetime, now: datetime) -> str:
    return ranking.duration(max(0, (until - now).total_seconds() / 60))
