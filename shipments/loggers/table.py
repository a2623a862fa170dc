"""Any maker's table of times and temperatures."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import lru_cache

from shipments.loggers import cells, columns, dates
from shipments.loggers.cells import Layout
from shipments.loggers.columns import Rows
from shipments.loggers.log import Ambiguous, Answers, Log, Unreadable
from shipments.rules.units import is_possible, to_celsius

HOUR = timedelta(hours=1)
_NO_READING = re.compile(r"[^\d]*|(?i:err|e)\W?\d*|#.*")


def read(rows: Rows, answers: Answers) -> tuple[Log, str]:
    """The readings, and the text above them."""
    numbered = [(line, row) for line, row in enumerate(rows, start=1) if any(row)]
    sample = [row for _, row in numbered[: cells.SAMPLE_ROWS]]
    layout, start = _find_data(sample)
    notes = "\n".join(" ".join(row)[:1000] for row in sample[:start])
    data = [row for row in sample[start:] if cells.layout_of(row) == layout]
    index, label = columns.temperature_column(sample[:start], data, layout, answers)

    log = Log(column=label, unit=_unit(label, data, index, notes, answers))
    stamps = _read_rows(numbered[start:], layout, index, log)
    if not stamps:
        raise Unreadable(f"The column “{label}” holds no possible temperature.")
    log.date_order = dates.choose_order([stamp for stamp, _ in stamps], told=answers.date_order, notes=notes)
    times = dates.in_order([stamp for stamp, _ in stamps], log.date_order)
    if len({at.tzinfo is None for at in times}) > 1:
        raise Unreadable("Some times have a time zone and some do not.")
    log.rows = list(zip(times, [temp_c for _, temp_c in stamps], strict=True))
    if log.rows[0][0] > log.rows[-1][0]:
        log.rows.reverse()
    _mark_repeated_hours(log)
    return log, notes


def _find_data(sample: Rows) -> tuple[Layout, int]:
    layouts = [cells.reading_layout(row) for row in sample]
    if not any(layouts):
        raise Unreadable(
            "No row has both a date with a time and a number. Is this a table of readings?"
            if sample
            else "The file is empty."
        )
    layout = Counter(filter(None, layouts)).most_common(1)[0][0]
    # A note above the table can look like a reading, but the row after it does not.
    found = [index for index, each in enumerate(layouts) if each == layout]
    start = next(
        (index for index in found if any(cells.layout_of(row) == layout for row in sample[index + 1 : index + 3])),
        found[0],
    )
    # The first rows may have no clock, at midnight, or no good value.
    while start and _stamp(sample[start - 1], layout) and len(sample[start - 1]) >= len(sample[start]):
        start -= 1
    return layout, start


def _stamp(row: Sequence[str], layout: Layout) -> dates.Stamp | None:
    if len(row) <= max(layout.columns):
        return None
    text = " ".join([row[index] for index in layout.columns])
    return (
        None
        if len(text) > cells.LONGEST_CELL
        else dates.counted_stamp(text)
        if layout.counted
        else dates.stamp_of(text)
    )


def _unit(label: str, data: Rows, index: int, notes: str, answers: Answers) -> str:
    on_values = {found[1] for row in data if index < len(row) and (found := cells.number(row[index]))} - {""}
    in_a_column = {
        unit for cell in data[0] if len(cell) <= 10 and not cells.number(cell) for unit in columns.unit_in(cell)
    }
    in_notes = columns.unit_in(re.sub(r"(?i)(?<=\d) (?=[cf]\b)", "°", notes)) - {"k"}
    stated = columns.unit_in(label) or on_values or in_a_column - {"k"}
    if answers.unit and stated and answers.unit not in stated:
        raise Unreadable(f"The file says that “{label}” is in °{min(stated).upper()}, not °{answers.unit.upper()}.")
    units = {answers.unit} if answers.unit else stated or in_notes
    if len(units) != 1:
        raise Ambiguous(
            f"The file does not say which unit “{label}” is in. Is it °C or °F?", answer="unit", choices=["c", "f"]
        )
    return units.pop()


def _read_rows(
    numbered: Sequence[tuple[int, Sequence[str]]], layout: Layout, index: int, log: Log
) -> list[tuple[dates.Stamp, float]]:
    number = lru_cache(maxsize=None)(cells.number)
    found, impossible, blank, undated = [], [], 0, []
    for line, row in numbered:
        cell = row[index] if index < len(row) else ""
        stamp, value = _stamp(row, layout), number(cell)
        if stamp and value:
            temp_c = to_celsius(value[0], value[1] or log.unit)
            if is_possible(temp_c):
                found.append((stamp, temp_c))
            else:
                impossible.append(cell)
        elif stamp and not _NO_READING.fullmatch(cell):
            raise Unreadable(f"Line {line}: “{cell[:40]}” is not a temperature.")
        elif stamp:
            blank += 1
        elif value:
            when = " ".join(row[each] for each in layout.columns if each < len(row))
            if re.search(r"\d\D+\d", when) or "###" in when:  # A total has a word there; this was meant as a time.
                raise Unreadable(f"Line {line}: “{when[:40]}” is not a date and time.")
            undated.append(line)
    if impossible:
        log.warnings.append(f"{len(impossible)} impossible values, such as {impossible[0]}, are no readings.")
    if blank:
        log.warnings.append(f"{blank} rows have a time but no temperature.")
    if undated:
        log.warnings.append(f"{len(undated)} rows have a number but no time, the first on line {undated[0]}.")
    return found


def _mark_repeated_hours(log: Log) -> None:
    """When daylight saving ends, a night's clock steps back by an hour less one interval."""
    rows, repeats_until = log.rows, datetime.min  # noqa: DTZ901
    for index in range(2, 0 if rows[0][0].tzinfo else len(rows)):
        (earlier, _), (last, _), (at, temp_c) = rows[index - 2 : index + 1]
        if (
            at <= last
            and at.hour < 4
            and at.month in (3, 4, 9, 10, 11)
            and abs(last - at + (last - earlier) - HOUR) < HOUR / 12
        ):
            repeats_until = last
            log.warnings.append(f"The clock goes back an hour at {at:%Y-%m-%d %H:%M}, as when daylight saving ends.")
        if at <= repeats_until:
            rows[index] = (at.replace(fold=1), temp_c)
