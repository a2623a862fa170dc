from datetime import datetime
from typing import Any

import msgspec
from django import template
from django.conf import settings
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import mark_safe

register = template.Library()


@register.filter
def moment(at: datetime | None, seconds: bool = False) -> str:
    if not at:
        return "—"
    shown = timezone.localtime(at).strftime("%d %b %Y %H:%M:%S %Z" if seconds else "%d %b %H:%M %Z")
    # A live panel is the same for everyone, so the browser rewrites this in its own user's zone.
    return format_html('<time datetime="{}" class="{}">{}</time>', at.isoformat(), "precise" * seconds, shown)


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


@register.simple_tag(takes_context=True)
def nav_link(context: Any, name: str, label: str) -> str:
    url, here = reverse(name), context["request"].path
    is_current = here == url or (url != "/" and here.startswith(url))
    return format_html('<a href="{}"{}>{}</a>', url, mark_safe(' aria-current="page"') if is_current else "", label)


@register.simple_tag(takes_context=True)
def heading(context: Any, label: str, column: str) -> str:
    """A column's heading. In a list that can be sorted, it sorts by that column, and the other way the next time."""
    if "search" not in context:
        return format_html('<th scope="col">{}</th>', label)
    query = context["request"].GET.copy()
    order = {column: "ascending", f"-{column}": "descending"}.get(query.get("sort"), "none")
    query["sort"] = f"-{column}" if order == "ascending" else column
    query.pop("page", None)
    return format_html('<th scope="col" aria-sort="{}"><a href="?{}">{}</a></th>', order, query.urlencode(), label)
