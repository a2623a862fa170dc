"""Any maker's table of times and temperatures."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import pairwise

from shipments.loggers import cells, columns, dates, footer, outline
from shipments.loggers.cells import Layout, Rows, at
from shipments.loggers.log import Ambiguous, Answers, Log, Unreadable
from shipments.rules.units import is_possible, to_celsius

HOUR = timedelta(hours=1)
_NO_READING = re.compile(r"[^\d]*|(?i:err|e)\W?\d*|#.*")
_BEYOND_RANGE = re.compile(r"(?i)\W*(?:hi(?:gh)?|low?|over\w*|under\w*|ol|oor|h{2,}|l{2,}|out of range)\W*")
_ABOUT_THE_READINGS = re.compile(r"(?im)^.*\b(?:unit|average|mean|m(?:in|ax)(?:imum)?|highest|lowest|logging)\b.*$")
_SCALED = re.compile(r"(?i)\b0[.,]0?1 ?°|[x×*/] ?10+\b")  # noqa: RUF001


def read(rows: Rows, answers: Answers) -> tuple[Log, str]:
    """The readings, and the text above them."""
    numbered = [(line, row) for line, row in enumerate(rows, start=1) if any(row)]
    statistics = {line: rows[line - 1] for line in footer.lines_of(numbered)}
    numbered = [each for each in numbered if each[0] not in statistics]
    table = outline.find([row for _, row in numbered])
    notes = "\n".join(" ".join(row)[:1000] for _, row in numbered[: table.start])
    index, label = columns.temperature_column(table, answers)
    if _SCALED.search(label):
        raise Unreadable(f"“{label}” is not in whole degrees. Export the file again in °C or °F.")

    unit_column = _unit_column(table.data)
    log = Log(column=label, unit=_unit(label, table.data, index, unit_column, notes, answers))
    log.warnings += [
        f"Line {line}, “{' '.join(row)[:80].strip()}”, is a summary and no reading." for line, row in statistics.items()
    ]
    stamps = _read_rows(numbered[table.start :], table.layout, index, unit_column, log)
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
    if back := next((b for (a, _), (b, _) in pairwise(log.rows) if a - b > HOUR), None):
        log.warnings.append(f"The times go back at {back:%Y-%m-%d %H:%M}. Has AM or PM been lost, or the rows sorted?")
    return log, notes


def _unit_column(data: Rows) -> int | None:
    cells_by_column = ((index, cell) for row in data[:10] for index, cell in enumerate(row))
    return next((index for index, cell in cells_by_column if _unit_named(cell)), None)


@lru_cache(maxsize=64)
def _unit_named(cell: str) -> str:
    return "" if len(cell) > 10 or cells.number(cell) else min(columns.unit_in(cell) - {"k"}, default="")


def _unit(label: str, data: Rows, index: int, unit_column: int | None, notes: str, answers: Answers) -> str:
    # Where each row names its own unit, this is only the one for rows that do not.
    on_rows = (
        found[1] or ("" if unit_column is None else _unit_named(at(row, unit_column)))
        for row in data
        if (found := cells.number(at(row, index)))
    )
    stated = columns.unit_in(label) or {next(filter(None, on_rows), "")} - {""}
    about_readings = "\n".join(_ABOUT_THE_READINGS.findall(notes))  # And not, say, the product's storage range.
    in_notes = columns.unit_in(re.sub(r"(?i)(?<=\d) (?=[cf]\b)", "°", about_readings)) - {"k"}
    if answers.unit and stated and answers.unit not in stated:
        raise Unreadable(f"The file says that “{label}” is in °{min(stated).upper()}, not °{answers.unit.upper()}.")
    units = {answers.unit} if answers.unit else stated or in_notes
    if len(units) != 1:
        raise Ambiguous(
            f"The file does not say which unit “{label}” is in. Is it °C or °F?", answer="unit", choices=["c", "f"]
        )
    return units.pop()


def _read_rows(
    numbered: Sequence[tuple[int, Sequence[str]]], layout: Layout, index: int, unit_column: int | None, log: Log
) -> list[tuple[dates.Stamp, float]]:
    number = lru_cache(maxsize=None)(cells.number)
    found: list[tuple[dates.Stamp, float]] = []
    impossible, blank, undated = [], 0, []
    for line, row in numbered:
        cell, own_unit = at(row, index), "" if unit_column is None else at(row, unit_column)
        stamp, value = outline.stamp_of(row, layout) or _same_day(row, layout, found), number(cell)
        if stamp and "%" in own_unit:
            continue  # One row for each kind of measurement.
        if stamp and value:
            temp_c = to_celsius(value[0], value[1] or _unit_named(own_unit) or log.unit)
            if is_possible(temp_c):
                found.append((stamp, temp_c))
            else:
                impossible.append(cell)
        elif stamp and _BEYOND_RANGE.fullmatch(cell):
            raise Unreadable(
                f"Line {line}: “{cell}” means that the cargo was beyond the logger's range. Review it by hand."
            )
        elif stamp and not _NO_READING.fullmatch(cell):
            raise Unreadable(f"Line {line}: “{cell[:40]}” is not a temperature.")
        elif stamp:
            blank += 1
        elif value:
            when = " ".join(at(row, each) for each in layout.columns)
            if re.search(r"\d\D+\d", when) or "###" in when:  # A total has a word there; this was meant as a time.
                raise Unreadable(f"Line {line}: “{when[:40]}” is not a date and time.")
            undated.append(line)
        elif columns.unit_in(cell) - {log.unit, "k"}:
            raise Unreadable(f"Line {line}: a second table begins, in another unit. Save each as a file of its own.")
    if impossible:
        log.warnings.append(f"{len(impossible)} impossible values, such as {impossible[0]}, are no readings.")
    if blank:
        log.warnings.append(f"{blank} rows have a time but no temperature.")
    if undated:
        log.warnings.append(f"{len(undated)} rows have a number but no time, the first on line {undated[0]}.")
    return found


def _same_day(row: Sequence[str], layout: Layout, found: Sequence[tuple[dates.Stamp, float]]) -> dates.Stamp | None:
    """Some files give a date only where it changes."""
    date, *clock = (at(row, each) for each in layout.columns)
    if date or not (found and any(clock)):
        return None
    (day, (last_clock, _)), _ = found[-1]
    stamp = dates.stamp_of(" ".join([day, *clock]))
    return stamp if stamp and stamp[1][0] >= last_clock else None


def _mark_repeated_hours(log: Log) -> None:
    """When daylight saving ends, a night's clock steps back by an hour less one interval."""
    rows, repeats_until = log.rows, datetime.min  # noqa: DTZ901
    for index in range(2, 0 if rows[0][0].tzinfo else len(rows)):
        (earlier, _), (last, _), (when, temp_c) = rows[index - 2 : index + 1]
        if (
            when <= last
            and when.hour < 4
            and when.month in (3, 4, 9, 10, 11)
            and abs(last - when + (last - earlier) - HOUR) < HOUR / 12
        ):
            repeats_until = last
            log.warnings.append(f"The clock goes back an hour at {when:%Y-%m-%d %H:%M}, as when daylight saving ends.")
        if when <= repeats_until:
            rows[index] = (when.replace(fold=1), temp_c)
