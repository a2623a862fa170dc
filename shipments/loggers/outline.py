"""Where in a file the table of readings is, and how its rows are dated."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from shipments.loggers import cells, dates
from shipments.loggers.cells import MOST_COLUMNS, Layout, Rows, at
from shipments.loggers.log import Unreadable

HEADER_ROWS = 6
LONGEST_NAME = 200
LONGEST_SUMMARY = 4
SPREAD_ROWS = 500
_TIME = re.compile(r"(?i)time|date|zeit|datum|uhr|heure|hora|fecha|epoch|^ts$|clock|时间")
_ANOTHER_TIME = re.compile(r"(?i)elapsed|duration|upload|receiv|sync|export")
_DEVICE = re.compile(r"(?i)serial[ _]?(?:number|#)?|(?:device|logger|sensor)[ _]?(?:id|name|serial)|device|logger")
_A_ZONES_TWIN = re.compile(r"(?i)utc|gmt|local")


@dataclass
class Outline:
    layout: Layout
    start: int
    heading: list[str]
    above: Sequence[str]
    """The row over the heading, which holds the names if the heading is a row of units."""
    data: Rows
    """A sample of the readings, from all through the file."""


def find(rows: Rows) -> Outline:
    sample = rows[: cells.SAMPLE_ROWS]
    layout, start = _first_reading(sample)
    headers = [row for row in sample[:start][-HEADER_ROWS:] if len(row) > layout.columns[0] and sum(map(bool, row)) > 1]
    headers = [[cell[:LONGEST_NAME] for cell in row[:MOST_COLUMNS]] for row in headers if not cells.layout_of(row)]
    heading = _aligned(headers[-1] if headers else [], layout, sample[start])
    layout = _checked(layout, heading, sample[start])
    spread = rows[cells.SAMPLE_ROWS :: len(rows) // SPREAD_ROWS + 1]
    data = [row for row in [*sample[start:], *spread] if stamp_of(row, layout)]
    if not data:
        raise Unreadable(f"“{at(sample[start], layout.columns[0])}” is not a date and time.")
    for index, name in enumerate(heading):
        if _DEVICE.fullmatch(name) and len({at(row, index) for row in data} - {""}) > 1:
            raise Unreadable(f"“{name}” names several devices. Save each one's readings as a file of its own.")
    return Outline(layout, start, heading, headers[-2] if len(headers) > 1 else [], data)


def stamp_of(row: Sequence[str], layout: Layout) -> dates.Stamp | None:
    if len(row) <= max(layout.columns):
        return None
    text = " ".join([row[index] for index in layout.columns])
    if len(text) > cells.LONGEST_CELL:
        return None
    return dates.counted_stamp(text) if layout.counted else dates.stamp_of(text)


def _first_reading(sample: Rows) -> tuple[Layout, int]:
    if not sample:
        raise Unreadable("The file is empty.")
    layouts = [cells.reading_layout(row) for row in sample]
    if not any(layouts):
        raise Unreadable("No row has both a date with a time and a number. Is this a table of readings?")
    layout = Counter(filter(None, layouts)).most_common(1)[0][0]
    found = [index for index, each in enumerate(layouts) if each == layout]
    # A summary above the table can look like readings, but the table's own heading then follows it.
    headings = [index for index, row in enumerate(sample[: found[len(found) // 2]]) if _is_heading(row, layout)]
    short_lead = [index for index in headings if sum(each < index for each in found) <= LONGEST_SUMMARY]
    found = [index for index in found if index > max(short_lead, default=-1)]
    followed = (index for index in found if any(stamp_of(row, layout) for row in sample[index + 1 : index + 3]))
    start = found[0] if short_lead else next(followed, found[0])
    # The first rows may have no clock, at midnight, or no good value.
    while start and stamp_of(sample[start - 1], layout) and len(sample[start - 1]) >= len(sample[start]):
        start -= 1
    return layout, start


def _is_heading(row: Sequence[str], layout: Layout) -> bool:
    return (
        bool(_TIME.search(at(row, layout.columns[0]))) and sum(map(bool, row)) > 1 and not any(map(cells.number, row))
    )


def _aligned(heading: Sequence[str], layout: Layout, first: Sequence[str]) -> list[str]:
    """A heading that was lined up by eye has its cells in other places than the data."""
    names: list[str] = []
    for cell in heading:  # Spaces part a name from its unit.
        if names and names[-1] and re.fullmatch(r"[(\[].{1,4}[)\]]", cell):
            names[-1] += f" {cell}"
        else:
            names.append(cell)
    date, *clock = layout.columns
    if clock and len(names) < len(first) and not _TIME.search(at(names, clock[0])) and _TIME.search(at(names, date)):
        names.insert(clock[0], "")  # One name stands over both the date and the clock.
    if not at(names, date) and any(map(_TIME.search, names)):
        words = iter([word for cell in names for word in re.split(r"\s{2,}", cell) if word])
        names = [next(words, "") if cell else "" for cell in first]
    return names


def _checked(layout: Layout, heading: Sequence[str], first: Sequence[str]) -> Layout:
    """Only the heading tells the time of a reading from the time elapsed or the time of upload."""
    own = [cell * (not _ANOTHER_TIME.search(at(heading, index))) for index, cell in enumerate(first)]
    layout = cells.layout_of(own) or layout
    name = at(heading, layout.columns[0])
    if layout.counted and name and not _TIME.search(name):
        raise Unreadable("No column holds a date with a time in a spelling that is known.")
    full = [index for index, cell in enumerate(own) if dates.kind_of(cell) == "both"]
    if len({own[index] for index in full}) > 1 and not any(_A_ZONES_TWIN.search(at(heading, index)) for index in full):
        raise Unreadable(f"Columns {full[0] + 1} and {full[1] + 1} both hold times. Keep only that of the readings.")
    return layout
