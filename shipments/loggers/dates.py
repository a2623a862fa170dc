"""Dates and clocks as loggers and spreadsheets spell them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone
from functools import lru_cache
from itertools import groupby, pairwise
from statistics import median

from dateutil import parser

from shipments.loggers.log import Ambiguous, Unreadable

_CLOCK = re.compile(
    r"(?i)(?:(?<=[t\s,])|^)(\d{1,2})[:h](\d\d)(?::(\d\d(?:[.,]\d+)?))?\s?(?:([ap])\.?\s?m\b\.?)?\s?"
    r"(z\b|utc\b|gmt\b)?(?:([+-])(\d\d?):?(\d\d)?)?"
)
_NUMERIC_DATE = re.compile(
    r"(\d{1,4})(?:[-/.]\s?|年|\s)(\d{1,2})(?:[-/.]\s?|月|\s)(\d{1,4})[.日]?|(20\d\d)([01]\d)([0-3]\d)"
)
_MONTH = re.compile(r"(?i)jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec")
_FILLER = re.compile(
    r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\b|(?<=\d)t$|\bat\s*$|(?-i:\b[A-Z]{2,3}T\b(?<!OCT)(?<!OKT)(?<!SEPT))"
)
_DOTTED_CLOCK = re.compile(r"(?<=\d{4} )(\d\d?)\.(\d\d)(?:\.(\d\d))?$")
_GERMAN_MONTHS = {"mär": "mar", "mrz": "mar", "mai": "may", "okt": "oct", "dez": "dec"}
_STATED_ORDERS = {
    "dmy": re.compile(r"(?i)\bdd?\W?mm?\W?yy"),
    "mdy": re.compile(r"(?i)\bmm?\W?dd?\W?yy"),
    "ymd": re.compile(r"(?i)\byy\W?mm?\W?dd?\b"),
}
SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001

Clock = tuple[timedelta, timezone | None]
Stamp = tuple[str, Clock]


def _with_colons(text: str) -> str:
    return text if ":" in text else _DOTTED_CLOCK.sub(lambda clock: ":".join(filter(None, clock.groups())), text)


def kind_of(cell: str) -> str:
    cell = _with_colons(cell)
    clock = _CLOCK.search(cell)
    day = _day_text(cell[: clock.start()], cell[clock.end() :]) if clock else _day_text(cell, "")
    is_date = _is_date(day)
    if clock:
        return "both" if is_date else "" if day else "clock"
    return "date" if is_date else ""


def stamp_of(text: str) -> Stamp | None:
    """A time, with its date still as text because the order of day and month is not yet known."""
    text = _with_colons(text)
    clock = _CLOCK.search(text)
    if clock is None:  # A spreadsheet leaves the clock out at midnight.
        return (_day_text(text, ""), (timedelta(), None)) if kind_of(text) == "date" else None
    day, read = _day_text(text[: clock.start()], text[clock.end() :]), _clock(clock.groups())
    return (day, read) if read and _is_date(day) else None


def counted_stamp(text: str) -> Stamp | None:
    with suppress(ValueError, OverflowError, OSError):
        value = float(text.replace(",", "."))
        if value < 10**6:
            at = SPREADSHEET_EPOCH + timedelta(seconds=round(value * 86400))
        else:
            at = datetime.fromtimestamp(value / 1000 if value > 10**11 else value, UTC)
        return stamp_of(at.isoformat())
    return None


@lru_cache(maxsize=4096)
def _day_text(before: str, after: str) -> str:
    return _FILLER.sub("", f"{before} {after}".strip()).strip(" ,'\xa0")


@lru_cache(maxsize=4096)
def _is_date(day: str) -> bool:
    return any(_date(day, order) for order in ("dmy", "mdy", "ymd"))


@lru_cache(maxsize=4096)
def _clock(parts: tuple[str | None, ...]) -> Clock | None:
    hours, minutes, seconds, half, utc, sign, zone_hours, zone_minutes = parts
    hour, minute, second = int(hours or 0), int(minutes or 0), float((seconds or "0").replace(",", "."))
    if hour > (12 if half else 24) or minute > 59 or second > 60 or int(zone_hours or 0) > 14:
        return None
    hour = hour % 12 + 12 * (half.lower() == "p") if half else hour
    offset = timedelta(hours=int(zone_hours or 0), minutes=int(zone_minutes or 0)) * (-1 if sign == "-" else 1)
    return timedelta(hours=hour, minutes=minute, seconds=second), timezone(offset) if utc or sign else None


@lru_cache(maxsize=16384)
def _date(text: str, order: str) -> date | None:
    text = re.sub("|".join(_GERMAN_MONTHS), lambda month: _GERMAN_MONTHS[month[0]], text.lower())
    with suppress(ValueError, ArithmeticError):
        if match := _NUMERIC_DATE.fullmatch(text):
            parts = [each for each in match.groups() if each]
            fields = dict(zip("ymd" if len(parts[0]) == 4 else order, map(int, parts), strict=True))
            if len(parts[0]) == 4 or len(parts[order.index("y")]) in (2, 4):
                return _if_plausible(date(fields["y"] + 2000 * (fields["y"] < 100), fields["m"], fields["d"]))
        elif _MONTH.search(text) and len(re.findall(r"\d+", text)) == 2:
            return _if_plausible(parser.parse(text, ignoretz=True, dayfirst=True).date())
    return None


def _if_plausible(day: date) -> date | None:
    return day if 1970 <= day.year < 2100 else None


def choose_order(stamps: Sequence[Stamp], *, told: str, notes: str) -> str:
    """Where day and month could swap, the order that gives a steady series wins. If both do, ask."""
    days = [day for day, _ in groupby(day for day, _ in stamps)]
    found = {order: [each for day in days if (each := _date(day, order))] for order in ("ymd", "dmy", "mdy")}
    readable = {order: dates for order, dates in found.items() if len(dates) == len(days)}
    if told and told not in readable:
        raise Unreadable(f"“{next(day for day in days if not _date(day, told))}” is no date in the order {told}.")
    if not readable:
        raise Unreadable(f"The dates are not all in one order: “{days[0]}” to “{days[-1]}”.")
    if len(readable) == 3 and readable["dmy"] == readable["mdy"] == readable["ymd"]:
        return "ymd"
    if told:
        return told

    unsteadiness = {order: _unsteadiness(stamps, order) for order in readable}
    # A two-digit year comes first so seldom that it has to be clearly the steadiest.
    best = min(readable, key=lambda order: unsteadiness[order] * (3 if order == "ymd" else 1))
    rivals = [
        each for each in readable if readable[each] != readable[best] and unsteadiness[each] < 3 * unsteadiness[best]
    ]
    stated = [order for order, pattern in _STATED_ORDERS.items() if pattern.search(notes) and order in readable]
    if rivals and len(stated) == 1:
        return stated[0]
    if "ymd" in rivals and _is_likelier(readable["ymd"][0], than=readable[best][0]):
        first = " or the ".join({"ymd": "year", "dmy": "day", "mdy": "month"}[each] for each in readable)
        raise Ambiguous(f"In “{days[0]}”, does the {first} come first?", answer="date_order", choices=list(readable))
    if not set(rivals) - {"ymd"}:
        return best
    example = next(day for day in days if _date(day, "dmy") != _date(day, "mdy"))
    raise Ambiguous(
        f"In “{example}”, does the day or the month come first?", answer="date_order", choices=["dmy", "mdy"]
    )


def _is_likelier(day: date, *, than: date) -> bool:
    """A file is more likely to be recent than old, and is never from the future."""
    tomorrow = datetime.now(UTC).date() + timedelta(days=1)  # Which is today in some zones.
    return day <= tomorrow and not day <= than <= tomorrow


def _unsteadiness(stamps: Sequence[Stamp], order: str) -> float:
    """The longest jump over the usual one, and far more if the dates go both forward and back."""
    times = in_order(stamps[:: len(stamps) // 20_000 + 1], order)
    gaps = [abs(b.replace(tzinfo=None) - a.replace(tzinfo=None)).total_seconds() for a, b in pairwise(times) if a != b]
    directions = {b.date() > a.date() for a, b in pairwise(times) if a.date() != b.date()}
    return max(gaps) / max(1, median(gaps)) * (100 if len(directions) > 1 else 1) if gaps else 1


def in_order(stamps: Sequence[Stamp], order: str) -> list[datetime]:
    days = {day: _date(day, order) or date.min for day in {day for day, _ in stamps}}
    midnights = {text: datetime(day.year, day.month, day.day) for text, day in days.items()}  # noqa: DTZ001
    return [
        (midnights[day] + clock).replace(tzinfo=zone) if zone else midnights[day] + clock
        for day, (clock, zone) in stamps
    ]
