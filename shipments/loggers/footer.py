"""Statistics under a table, which look like readings when they say at what time the extreme was."""

import re
from collections.abc import Sequence

from shipments.loggers import cells

LONGEST_FOOTER = 30
_STATISTIC = re.compile(
    r"(?i)(?:m(?:ax|in)(?:imum)?|highest|lowest|average|avg|mean|median|mkt|total|mittelwert|moyenne)\b"
)


def lines_of(numbered: Sequence[tuple[int, Sequence[str]]]) -> list[int]:
    """The lines after the last reading that name a statistic, and have a time and a number."""
    found: dict[int, str] = {}
    for line, row in reversed(numbered[-LONGEST_FOOTER:]):
        if not cells.reading_layout(row):
            continue
        if not _STATISTIC.match(_label(row)):
            # A label that also stands among the readings is a column of the table.
            in_table = {_label(each) for at, each in numbered[-2 * LONGEST_FOOTER :] if at < line}
            return sorted(at for at, label in found.items() if label not in in_table)
        found[line] = _label(row)
    return []


def _label(row: Sequence[str]) -> str:
    return next(filter(None, row))
