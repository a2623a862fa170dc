"""From lines to cells, and what a cell looks like."""

import csv
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from shipments.loggers import dates

SAMPLE_ROWS = 1500
LONGEST_CELL = 80
MOST_COLUMNS = 200
SEPARATORS = ["\t", ";", ",", "|", "  ", " "]

NUMBER = re.compile(r"(?i)([-+]?) ?(\d+[.,]?\d*(?:e[-+]?\d{1,2})?|[.,]\d+) ?(?:[°*o¡\ufffd]|deg ?)?([cfk]?)")
_DASHES = str.maketrans({"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-"})
_COUNTED_TIME = re.compile(r"[1-3]\d{9}(?:\d{3}|\.\d+)?|[3-6]\d{4}[.,]\d{3,}")

Rows = Sequence[Sequence[str]]


class Layout(NamedTuple):
    """Where a row keeps its time: in one cell, or a date and a clock, perhaps with AM or PM after it."""

    columns: tuple[int, ...]
    counted: bool = False
    """It is a number: Unix time, or a spreadsheet's days since 1899."""


def at(row: Sequence[str], index: int) -> str:
    return row[index] if index < len(row) else ""


def number(cell: str) -> tuple[float, str] | None:
    """A cell's value, and the letter of its unit if it has one."""
    text = unicodedata.normalize("NFKC", cell).translate(_DASHES).lstrip("'")
    text = re.sub(r"^\((.*)\)$|^([\d.,]+)-$", r"-\1\2", text)  # Two ways in which spreadsheets write a negative.
    if match := len(text) <= LONGEST_CELL and NUMBER.fullmatch(text):
        return float(match[1] + match[2].replace(",", ".")), match[3].lower()
    return None


def layout_of(row: Sequence[str]) -> Layout | None:
    kinds = [dates.kind_of(cell) if len(cell) <= LONGEST_CELL else "" for cell in row[:MOST_COLUMNS]]
    halves = [index for index, cell in enumerate(row[:MOST_COLUMNS]) if cell.lower() in ("am", "pm")][:1]
    if "date" in kinds and "clock" in kinds:
        return Layout((kinds.index("date"), kinds.index("clock"), *halves))
    if "both" in kinds:
        return Layout((kinds.index("both"), *halves))
    return next((Layout((index,), True) for index, cell in enumerate(row[:3]) if _COUNTED_TIME.fullmatch(cell)), None)


def reading_layout(row: Sequence[str]) -> Layout | None:
    """The layout of a row that has a time and a number beside it."""
    layout = layout_of(row)
    has_number = layout and any(number(cell) for index, cell in enumerate(row) if index not in layout.columns)
    return layout if has_number else None


def count_readings(rows: Sequence[Sequence[str]]) -> int:
    return sum(map(bool, map(reading_layout, rows)))


def split(lines: Sequence[str]) -> list[list[str]]:
    """By whichever separator gives the most rows that look like readings. Title rows would fool a sniffer."""
    sample = lines[:SAMPLE_ROWS]
    scores = {separator: count_readings(list(_rows(sample, separator))) for separator in SEPARATORS}
    # Spaces also split inside other separators' cells, so they must do far better to win.
    return list(_rows(lines, max(scores, key=lambda each: scores[each] / (2 if each.startswith(" ") else 1))))


def _rows(lines: Sequence[str], separator: str) -> Iterator[list[str]]:
    for line in lines:
        row = (
            re.split(r"\s{2,}", line.strip())
            if separator == "  "
            else line.split(None if separator == " " else separator)
        )
        if '"' in line and separator != "  ":
            with suppress(csv.Error):  # Line by line, so that one stray quote cannot swallow the rest.
                row = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        yield [cell.strip() for cell in row]


def as_text(value: object) -> str:
    if isinstance(value, datetime):  # A spreadsheet's times are fractions of a day, and not quite exact.
        return (value + timedelta(milliseconds=500)).replace(microsecond=0).isoformat(" ")
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value).replace("\0", "").strip()
