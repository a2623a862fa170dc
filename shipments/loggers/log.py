"""What is read from a file, and what may have to be asked about it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import pairwise
from statistics import median
from typing import Any

from shipments.rules.exposure import Sample, Tally, Terms, one_per_instant
from shipments.rules.profile import Profile

_EPOCH = datetime(1970, 1, 1)  # noqa: DTZ001 - a logger's clock has no zone


class Unreadable(Exception):
    """The message names the cause."""


class Ambiguous(Unreadable):
    """The file can be read in more than one way, and `answer` names the field of Answers that settles it."""

    def __init__(self, message: str, *, answer: str, choices: Sequence[str]) -> None:
        super().__init__(message)
        self.answer, self.choices = answer, list(choices)


@dataclass(frozen=True)
class Answers:
    unit: str = ""
    date_order: str = ""
    column: str = ""


@dataclass
class Log:
    rows: list[tuple[datetime, float]] = field(default_factory=list)
    """In the file's own clock, which has a zone only if each row states one. `fold` marks a repeated hour."""
    unit: str = "c"
    date_order: str = ""
    column: str = ""
    serial: str = ""
    stated_zone: str = ""
    days: list[tuple[str, float, float]] = field(default_factory=list)
    """Date, lowest and highest, for a file of daily summaries."""
    device_alarms: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @cached_property
    def samples(self) -> list[Sample]:
        """Distinct readings in order, on the file's clock. A repeated hour is spread out so that none overlap."""
        pairs, shift_s, folded = [], 0, 0
        for at, temp_c in self.rows:
            shift_s += 3600 * (at.fold > folded)
            folded = at.fold
            pairs.append((at.timestamp() if at.tzinfo else (at - _EPOCH).total_seconds() + shift_s, temp_c))
        return [Sample(*each) for each in dict.fromkeys(sorted(pairs))]

    @cached_property
    def spacing_s(self) -> float:
        gaps = [b.at - a.at for a, b in pairwise(self.samples) if b.at > a.at]
        return median(gaps) if gaps else 900

    def summary(self) -> dict[str, Any]:
        temps = [temp_c for _, temp_c in self.rows] or [temp_c for _, *extremes in self.days for temp_c in extremes]
        times = [at for at, _ in self.rows]
        return {
            "readings": len(self.samples),
            "first": min(times).isoformat() if times else None,
            "last": max(times).isoformat() if times else None,
            "min_c": round(min(temps), 3),
            "max_c": round(max(temps), 3),
            "mkt_c": self._mkt_c(),
            "warnings": self.warnings,
            "device_alarms": self.device_alarms,
        }

    def _mkt_c(self) -> float | None:
        no_rules = Profile(-273, 1000, ())
        tally = Tally.empty(no_rules)
        tally.add(one_per_instant(self.samples, no_rules), Terms(no_rules, 2 * self.spacing_s, starts_at=0))
        return None if tally.mkt_c is None else round(tally.mkt_c, 3)
