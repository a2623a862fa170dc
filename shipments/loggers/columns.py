"""Which column holds the cargo's temperature, and in what unit."""

import re
from collections.abc import Sequence
from itertools import pairwise

from shipments.loggers import cells
from shipments.loggers.cells import Layout
from shipments.loggers.log import Ambiguous, Answers, Unreadable

HEADER_ROWS = 6
_UNIT = re.compile(
    r"(?i)(celsius|centigrade|℃|fahrenheit|℉|kelvin)"
    r"|(?:[^\w\s/,;:|'\"#-]|º|_|deg(?:rees?)?[ _.]?|\btemp(?:erature?)?[ ,]*|\bin |\bunit\W*|^)o? ?([cfk])(?![a-z/])"
)
_TEMPERATURE = re.compile(r"(?i)temp|thermo|probe|sonde|温度|^t\d?\b")
_VAGUE = re.compile(r"(?i)value|reading|wert|valeur|valor|sensor|channel|\bch ?\d")
_SOMETHING_ELSE = re.compile(
    r"(?i)dew|taupunkt|ros[ée]e|humid|feucht|\brh\b|%|batt|volt|lux|light|pressure|limit|alarm|threshold|set ?point|"
    r"heat ?index|bulb|mkt|kinetic|serial|^index|^no\b|^#|^nr\b|\bid\b|elapsed|\blat|\blon|\blng"
)
_SECOND_BEST = re.compile(r"(?i)ambient|outside|\b(?:min|max)(?:imum)?\b|_(?:min|max)\b")

Rows = Sequence[Sequence[str]]


def unit_in(text: str) -> set[str]:
    names = {"℃": "c", "℉": "f"}
    return {names.get(word, (word or letter)[0].lower()) for word, letter in _UNIT.findall(text)}


def temperature_column(headers: Rows, data: Rows, layout: Layout, answers: Answers) -> tuple[int, str]:
    """Its index and its label."""
    width = max(map(len, data))
    values = {
        index: [found[0] for row in data if index < len(row) and (found := cells.number(row[index]))]
        for index in range(min(width, 200))
        if index not in layout.columns
    }
    labels = _labels(headers, data, layout, [index for index, found in values.items() if found])
    if answers.column:
        return _named(answers.column, labels)

    possible = {index: label for index, label in labels.items() if not _SOMETHING_ELSE.search(label)}
    unlabelled = [index for index in possible if not _is_counter(values[index])]
    named = [index for index, label in possible.items() if _TEMPERATURE.search(label) or unit_in(label) & {"c", "f"}]
    vague = [index for index in unlabelled if _VAGUE.search(labels[index])]
    best = [index for index in named if not _SECOND_BEST.search(labels[index])] or named or vague or unlabelled
    if not best:
        raise Unreadable(f"No column holds temperatures. The columns with numbers are: {', '.join(labels.values())}.")
    celsius = [index for index in best if unit_in(labels[index]) == {"c"}]
    if len(best) == 2 and len(celsius) == 1 and _are_twins(values[celsius[0]], values[sum(best) - celsius[0]]):
        best = celsius
    if len(best) > 1:
        names = [f"{index + 1}: {labels[index]}" for index in best]
        raise Ambiguous(f"Which column is the cargo's temperature: {'; '.join(names)}?", answer="column", choices=names)
    _refuse_split_decimals(best[0], values, labels)
    return best[0], labels[best[0]]


def _labels(headers: Rows, data: Rows, layout: Layout, numeric: list[int]) -> dict[int, str]:
    rows = [row for row in headers[-HEADER_ROWS:] if len(row) > max(layout.columns) and sum(map(bool, row)) > 1]
    heading = next((row for row in reversed(rows) if not cells.layout_of(row)), [])
    # A row of units stands under the names; any other row above them is a note about the device.
    is_units_row = all(len(_at(heading, index)) <= 6 for index in numeric) and not any(
        map(_TEMPERATURE.search, heading)
    )
    above = rows[-2] if is_units_row and len(rows) > 1 and len(rows[-2]) >= len(heading) else []
    labels = {index: " ".join(filter(None, [_at(above, index), _at(heading, index)])) for index in numeric}

    names = [name for cell in heading for name in re.split(r"\s{2,}", cell) if name]
    filled = [index for index in range(max(map(len, data))) if any(_at(row, index) for row in data)]
    if not _at(heading, layout.columns[0]) and not any(map(_TEMPERATURE.search, labels.values())):
        labels |= {
            index: name for index, name in zip(filled, names, strict=False) if index in labels
        }  # Lined up by eye.
    return {index: label or "unnamed" for index, label in labels.items()}


def _at(row: Sequence[str], index: int) -> str:
    return row[index] if index < len(row) else ""


def _named(wanted: str, labels: dict[int, str]) -> tuple[int, str]:
    for index, label in labels.items():
        if wanted.partition(":")[0] == str(index + 1) or wanted.casefold() == label.casefold():
            return index, label
    raise Unreadable(f"No column of numbers is called “{wanted}”.")


def _is_counter(values: list[float]) -> bool:
    steps = [b - a for a, b in pairwise(values)]
    return (
        all(each.is_integer() for each in values)
        and 2 * sum(abs(step) == 1 for step in steps) > len(steps)
        and len(set(values)) == len(values)
    )


def _are_twins(celsius: list[float], other: list[float]) -> bool:
    return all(abs(c * 1.8 + 32 - f) < 1 for c, f in zip(celsius, other, strict=False))


def _refuse_split_decimals(index: int, values: dict[int, list[float]], labels: dict[int, str]) -> None:
    """6,9 in a file that also separates with commas would be read as 6."""
    following, label = values.get(index + 1, []), labels.get(index + 1, "")
    all_whole = all(each.is_integer() for each in values[index] + following)
    is_explained = _SOMETHING_ELSE.search(label) or _TEMPERATURE.search(label)
    if all_whole and len(set(following)) > 1 and min(following) >= 0 and not is_explained:
        raise Unreadable(
            f"“{values[index][0]:g},{following[0]:g}” may be one number or two columns. "
            "Save the file with decimal points, or name the temperature's column."
        )
