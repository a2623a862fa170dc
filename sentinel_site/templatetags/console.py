from datetime import datetime
from typing import Any

import msgspec
from django import template
from django.conf import settings
from django.utils import timezone
from django.utils.html import format_html

register = template.Library()


@register.filter
def moment(at: datetime | None, seconds: bool = False) -> str:
    if not at:
        return "—"
    shown = timezone.localtime(at).strftime("%d %b %Y %H:%M:%S %Z" if seconds else "%d %b %H:%M %Z")
    return format_html('<time datetime="{}">{}</time>', at.isoformat(), shown)


@register.filter
def as_json(value: Any, indent: int = -1) -> str:
    """Plain text, which the template then escapes."""
    return msgspec.json.format(msgspec.json.encode(value), indent=indent).decode()


@register.filter
def words(name: str) -> str:
    return name.replace("_", " ").capitalize()


@register.simple_tag
def map_tiles() -> dict[str, str]:
    return {"url": settings.ENV.tile_url, "credit": settings.ENV.tile_credit}
