"""Berlinger's Fridge-tag and Q-tag text files: indented fields, and sometimes a table under `Data:`."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from shipments.loggers import cells, table
from shipments.loggers.log import Ambiguous, Answers, Log, Unreadable
from shipments.rules.units import is_possible, to_celsius

_VALUE = r"([-+]?\d++(?:[.,]\d++)?)"
_DAY = re.compile(rf"(?i)Date: *(\S+)\s+Min T: *{_VALUE}.*\s+Max T: *{_VALUE}")
_LIMIT = re.compile(rf"(?i)(\d):\s+(?:Type: \d, )?T AL: *{_VALUE}, t AL: (\d+)")
_DAILY_ALARM = re.compile(r"(?i)(\d):\s+t Acc: (\d+)")
_TRIP_ALARM = re.compile(r"(?i)(\d):((?:\s+TS S:.*)+)")


def wrote(text: str) -> bool:
    return bool(re.search(r"(?i)Device: *Q-tag", text[:2000]))


def read(lines: Sequence[str], answers: Answers) -> tuple[Log, str]:
    sections = {line.strip().lower(): index for index, line in enumerate(lines) if len(line) < 10}
    data_at = sections.get("data:", len(lines))
    fields = "\n".join(line[:300] for line in lines[:data_at] if line.strip())
    if not answers.unit and re.search(r"(?i)Temp unit: *F", fields):
        raise Ambiguous("The device displays °F. Are the file's values in °C or °F?", answer="unit", choices=["c", "f"])
    answers = replace(answers, unit=answers.unit or "c")

    if data_at < len(lines):
        end = sections["cert:"] if sections.get("cert:", 0) > data_at else len(lines)
        log, _ = table.read(cells.split([""] * (data_at + 1) + list(lines[data_at + 1 : end])), answers)
    else:
        log = Log(unit=answers.unit, warnings=["The file holds daily summaries and no readings."])
        log.days = [_day(day, extremes, answers.unit) for day, *extremes in _DAY.findall(fields)]
        if not log.days:
            raise Unreadable("This Berlinger file holds neither readings nor daily summaries.")
    log.device_alarms = _own_alarms(fields)
    return log, fields


def _day(text: str, extremes: Sequence[str], unit: str) -> tuple[str, float, float]:
    try:
        day = date.fromisoformat(text).isoformat()
    except ValueError:
        raise Unreadable(f"“{text[:40]}” is not a date.") from None
    lowest, highest = (to_celsius(float(each.replace(",", ".")), unit) for each in extremes)
    if not (is_possible(lowest) and is_possible(highest)):
        raise Unreadable(f"The summary of {day} holds an impossible temperature.")
    return day, lowest, highest


def _own_alarms(fields: str) -> list[str]:
    """The device measures more often than it logs, so these differ from a count of its rows."""
    spells = [(alarm, int(minutes)) for alarm, minutes in _DAILY_ALARM.findall(fields)]
    spells += [
        (alarm, int(each))
        for alarm, text in _TRIP_ALARM.findall(fields)
        for each in re.findall(r"(?i)t A: (\d+)", text)
    ]
    totals: Counter[str] = Counter()
    for alarm, minutes in spells:
        totals[alarm] += minutes
    return [
        f"Alarm {alarm} ({limit}° for {allowed} min): {totals[alarm]} min in all"
        for alarm, limit, allowed in _LIMIT.findall(fields)[:20]
    ]
