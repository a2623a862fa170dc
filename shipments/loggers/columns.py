"""Which column holds the cargo's temperature, and in what unit."""

import re
from itertools import pairwise

from shipments.loggers import cells
from shipments.loggers.cells import at
from shipments.loggers.log import Ambiguous, Answers, Unreadable
from shipments.loggers.outline import Outline

UNNAMED = "unnamed"
_UNIT = re.compile(
    r"(?i)(celsius|centigrade|℃|fahrenheit|℉|kelvin)"
    r"|(?:[^\w\s/,;:|'\"#-]|º|_|deg(?:rees?)?[ _.]?|\btemp(?:erature?)?[ ,]*|\bin |\bunit\W*|^)o? ?([cfk])(?![a-z/])"
)
_TEMPERATURE = re.compile(r"(?i)temp|thermo|probe|sonde|温度|^t\d?\b")
_VAGUE = re.compile(r"(?i)value|reading|wert|valeur|valor|sensor|channel|\bch ?\d")
# These are in degrees too, and are still not the cargo's temperature.
_DERIVED = re.compile(
    r"(?i)\bdew|\bdpt\b|taupunkt|rosée|\blimit|\balarm|threshold|set ?point|heat ?index|\bbulb|\bmkt\b|kinetic"
)
_SOMETHING_ELSE = re.compile(
    r"(?i)humid|feucht|\brh\b|%|\bbatt|\bvolt|\blux\b|\blight|pressure|signal|rssi|serial|^index|^no\b|^#|^nr\b|\bid\b|"
    r"elapsed|\blat|\blon|\blng"
)
_SECOND_BEST = re.compile(r"(?i)ambient|outside|\b(?:min|max)(?:imum)?\b|_(?:min|max)\b")


def unit_in(text: str) -> set[str]:
    names = {"℃": "c", "℉": "f"}
    return {names.get(word, (word or letter)[0].lower()) for word, letter in _UNIT.findall(text)}


def temperature_column(table: Outline, answers: Answers) -> tuple[int, str]:
    """Its index and its label."""
    values = {
        index: [found[0] for row in table.data if (found := cells.number(at(row, index)))]
        for index in range(min(max(map(len, table.data)), cells.MOST_COLUMNS))
        if index not in table.layout.columns
    }
    labels = _labels(table, [index for index, found in values.items() if found])
    if answers.column:
        return _named(answers.column, labels)

    possible = {index: label for index, label in labels.items() if _could_be_cargo(label)}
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


def _labels(table: Outline, numeric: list[int]) -> dict[int, str]:
    heading = table.heading
    is_units_row = all(len(at(heading, each)) <= 6 for each in numeric) and not any(map(_TEMPERATURE.search, heading))
    # Any other row above the heading is a note about the device.
    above = table.above if is_units_row and len(table.above) >= len(heading) else []
    return {index: f"{at(above, index)} {at(heading, index)}".strip() or UNNAMED for index in numeric}


def _could_be_cargo(label: str) -> bool:
    name = label.partition("(LGR")[0]  # What follows is a serial and a free-text label.
    return not _DERIVED.search(name) and bool(unit_in(name) & {"c", "f"} or not _SOMETHING_ELSE.search(name))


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
    is_explained = not _could_be_cargo(label) or _TEMPERATURE.search(label)
    overflows = labels[index] != UNNAMED and labels[max(labels)] == UNNAMED
    if (
        all_whole
        and following
        and min(following) >= 0
        and (overflows or (len(set(following)) > 1 and not is_explained))
    ):
        raise Unreadable(
            f"“{values[index][0]:g},{following[0]:g}” may be one number or two columns. "
            "Save the file with decimal points, or name the temperature's column."
        )
