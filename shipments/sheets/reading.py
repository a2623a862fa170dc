"""From a file, as a person saved it, to rows of text by column."""

import csv
import io
import re
from collections.abc import Iterable, Mapping

from shipments.loggers import reader, workbook
from shipments.loggers.log import Unreadable

MOST_ROWS = 5000
HEADER_WITHIN_ROWS = 30
SEPARATORS = ",;\t|"
BROKEN = ["\0"]

Row = dict[str, str]


def read(content: bytes, *, names: Mapping[str, str], key: str) -> tuple[dict[int, Row], list[str]]:
    """The rows by their numbers in the file, and the headings that mean nothing. `names` maps spellings to columns."""
    found = [(table, *header) for table in _tables(content) if (header := _header(table, names, key))]
    if not found:
        raise Unreadable(f"No row near the top names the columns. It needs one headed “{key}”, and others beside it.")
    if len(found) > 1 and content.startswith(reader.WORKBOOK_MARKS):
        raise Unreadable(f"{len(found)} sheets have these columns. Save each as a file of its own.")
    table, at, columns = max(found, key=lambda each: sum(map(bool, each[2])))
    if repeated := [name for name in columns if name and columns.count(name) > 1]:
        raise Unreadable(f"Two columns are headed “{repeated[0]}”.")

    width, rows = max(index for index, heading in enumerate(table[at], 1) if heading), {}
    for number, cells in enumerate(table[at + 1 :], at + 2):
        if cells is BROKEN:
            raise Unreadable(f"Row {number} has a quote that is not closed, or text after a closing one.")
        if any(cells[width:]):
            raise Unreadable(f"Row {number} has more cells than there are headings. Is a comma not in quotes?")
        if any(cells) and cells != table[at]:
            rows[number] = {
                name: _unescaped(cell) for name, cell in zip(columns, [*cells, *[""] * width], strict=False) if name
            }
    if not 0 < len(rows) <= MOST_ROWS:
        raise Unreadable(f"A file holds from 1 to {MOST_ROWS:,} rows under its headings. This one has {len(rows):,}.")
    return rows, [heading for heading, name in zip(table[at], columns, strict=True) if heading and not name]


def spelling(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading).casefold()


def _tables(content: bytes) -> Iterable[list[list[str]]]:
    """Each sheet of a workbook, or the text as each separator would split it."""
    if content.startswith(reader.WORKBOOK_MARKS):
        return workbook.sheets_of(content)
    text = reader.text_of(content)
    return [_split(text, separator) for separator in SEPARATORS if separator in text[:20_000]]


def _split(text: str, separator: str) -> list[list[str]]:
    """Up to any broken quoting, which is marked: it is only a fault if this turns out to be the file's separator."""
    table = []
    try:
        for row in csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=True):
            table.append([cell.strip() for cell in row])
    except csv.Error:
        table.append(BROKEN)
    return table


def _header(table: list[list[str]], names: Mapping[str, str], key: str) -> tuple[int, list[str]] | None:
    for index, cells in enumerate(table[:HEADER_WITHIN_ROWS]):
        columns = [names.get(spelling(cell), "") for cell in cells]
        if key in columns and sum(map(bool, columns)) > 1:
            return index, columns
    return None


def _unescaped(cell: str) -> str:
    """An export puts an apostrophe before text that a spreadsheet would run."""
    return cell[1:] if re.match(r"'\s*[-=+@]", cell) else cell
