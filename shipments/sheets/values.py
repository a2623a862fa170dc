"""A cell as people type it, in the spelling that a Django form takes."""

import re
from datetime import datetime

from dateutil import parser
from django import forms
from django.core.exceptions import ValidationError

from shipments.loggers import cells

YES, NO = {"yes", "y", "true", "1", "x"}, {"no", "n", "false", "0"}
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([,.' \u00a0\u202f])(?:\d{2}\1)*\d{3})(?:\1\d{3})*")
_GROUPED_WITH_DECIMALS = re.compile(r"(\d{1,3}(?:([,.' ])\d{3})+)(?!\2)[.,](\d+)")
_ANY_DAY = datetime(2000, 1, 1)  # noqa: DTZ001
_ANOTHER_DAY = datetime(2001, 2, 2)  # noqa: DTZ001


def for_field(field: forms.Field, text: str, *, may_be_thousands: bool) -> object:
    if not text:
        return ""
    if isinstance(field, forms.FloatField):
        return _decimal(text, may_be_thousands)
    if isinstance(field, forms.IntegerField):
        return re.sub(r"\D", "", text) if _GROUPED.fullmatch(text) else _decimal(text, False)
    if isinstance(field, forms.BooleanField):
        if text.casefold() not in YES | NO:
            raise ValidationError("Write yes or no.")
        return text.casefold() in YES
    if isinstance(field, forms.DateTimeField):
        return _moment(text)
    if isinstance(field, forms.TimeField):
        clock = re.sub(r"^24:00(:00)?$", "00:00", re.sub(r"^(\d{1,2})[.h](\d\d)(?!\d)", r"\1:\2", text))
        return (
            _parsed(clock).time()
            if re.fullmatch(r"(?i)\d{1,2}((:\d\d){1,2}|(:\d\d){0,2} ?[ap]\.?m\.?)", clock)
            else text
        )
    return text


def _decimal(text: str, may_be_thousands: bool) -> str:
    if grouped := _GROUPED_WITH_DECIMALS.fullmatch(text):
        return f"{grouped[1].replace(grouped[2], '')}.{grouped[3]}"
    if may_be_thousands and re.fullmatch(r"[1-9]\d{0,2}[,.]\d{3}", text):
        raise ValidationError(f"“{text}” could be thousands or a decimal. Write it as 1250 or 1.25.")
    value, unit = cells.number(text) or (text, "")
    if unit not in ("", "c"):
        raise ValidationError("Give it in °C.")
    return str(value)


def _moment(text: str) -> datetime:
    text = re.sub(r"(?<=\s)(\d{1,2})[.h](\d\d)(?![\d.])", r"\1:\2", text)  # dateutil drops the minutes of 8.30 am.
    moment = _parsed(text)
    if moment.date() != _parsed(text, default=_ANOTHER_DAY).date() or not re.search(r"\d{4}", text):
        raise ValidationError("Give a whole date, such as 2027-01-04 09:30.")
    if not re.match(r"\d{4}", text) and moment != _parsed(text, dayfirst=True):
        raise ValidationError(f"“{text}” could be day first or month first. Write it as 2027-01-04 09:30.")
    return moment


def _parsed(text: str, *, default: datetime = _ANY_DAY, dayfirst: bool = False) -> datetime:
    try:
        # dateutil would drop a zone that it does not know, and reads GMT+5 as five hours behind.
        return parser.parse(
            re.sub(r"(?i)(?:UTC|GMT)(?=[-+])", "", text), default=default, dayfirst=dayfirst, tzinfos=_zone
        )
    except (ValueError, ArithmeticError):
        raise ValidationError(
            f"“{text[:40]}” cannot be read as a time. Write a zone as an offset, such as +05:30."
        ) from None


def _zone(name: str | None, offset: int | None) -> int | None:
    if (name and offset is None) or abs(offset or 0) >= 24 * 3600:
        raise ValueError(name)
    return offset
