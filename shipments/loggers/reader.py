"""The one way to read a logger's file."""

import re
from itertools import pairwise

import charset_normalizer

from shipments.loggers import berlinger, cells, table
from shipments.loggers.log import Answers, Log, Unreadable
from shipments.loggers.workbook import sheets_of

MOST_BYTES = 64_000_000
MOST_LINES = 5_000_000
LINE_BREAKS = "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1"]
WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

_SERIAL = re.compile(r"(?i)(?:serial\s*(?:number|no\.?|#)?|s/n|registration number)[\s:]+([A-Z0-9][\w-]*\d[\w-]*)")
_ZONE = re.compile(r"(?i)\b(?:UTC|GMT) ?([+-])(1[0-4]|0?[0-9])(?::?([0-5][0-9]))?(?!\d)")
_COUNT = re.compile(r"(?i)(?:number of (?:readings|points)|record item count|mission sample count)\W+(\d+)")
_INTERVAL = re.compile(r"(?i)(?:interval|sample rate)\W+(?:every )?(\d+) ?(sec|min)")
_OWN_ALARM = re.compile(r"(?im)^\s*time (?:above|below).*\d.*$")


def read(content: bytes, answers: Answers) -> Log:
    if len(content) > MOST_BYTES:
        raise Unreadable(f"The file is larger than {MOST_BYTES // 10**6} MB.")
    if content.startswith(b"%PDF"):
        raise Unreadable("This is a PDF. Export the readings as CSV, text or xlsx.")
    rows = _fullest_sheet(content) if content.startswith(WORKBOOK_MARKS) else None
    lines = _lines_of(text_of(content)) if rows is None else ["\t".join(row).rstrip() for row in rows]
    if berlinger.wrote("\n".join(lines[:20])):
        log, notes = berlinger.read(lines, answers)
    else:
        log, notes = table.read(cells.split(lines) if rows is None else rows, answers)
    _compare_with_notes(log, notes)
    return log


def text_of(content: bytes) -> str:
    return str(charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=1).best() or "").replace(
        "\0", ""
    )


def _lines_of(text: str) -> list[str]:
    # Counted first, because a line costs a hundred bytes of memory however short it is.
    if sum(map(text.count, LINE_BREAKS)) - text.count("\r\n") > MOST_LINES:
        raise Unreadable(f"The file has more than {MOST_LINES:,} lines.")
    return text.splitlines()


def _fullest_sheet(content: bytes) -> list[list[str]]:
    sheets = sheets_of(content)
    # A summary sheet may have a time or two, but not row after row of them.
    series = [sheet for sheet in sheets if cells.count_readings(sheet[: cells.SAMPLE_ROWS]) > 3]
    if len(series) > 1:
        raise Unreadable(f"{len(series)} sheets hold readings. Save each as a file of its own.")
    return series[0] if series else max(sheets, key=cells.count_readings, default=[])


def _compare_with_notes(log: Log, notes: str) -> None:
    """Headers are believed about the device, and checked about the data."""
    if serial := _SERIAL.search(notes):
        log.serial = serial[1][:100]
    if zone := _ZONE.search(notes):
        log.stated_zone = f"UTC{zone[1]}{int(zone[2]):02}:{zone[3] or '00'}"
    log.device_alarms += [" ".join(line.split())[:200] for line in _OWN_ALARM.findall(notes)[:20]]
    if not log.rows:
        return
    count, interval = _COUNT.search(notes), _INTERVAL.search(notes)
    if count and count[1] != str(len(log.samples)):
        log.warnings.append(f"The header says {count[1]} readings, but the file holds {len(log.samples)}.")
    if interval and float(interval[1]) * (60 if interval[2].lower() == "min" else 1) != log.spacing_s:
        log.warnings.append(
            f"The header's interval is {interval[1]} {interval[2]}, but rows are {log.spacing_s:g} s apart."
        )
    if repeats := len(log.rows) - len(log.samples):
        log.warnings.append(f"{repeats} repeated rows were counted once.")
    if conflicts := sum(a.at == b.at for a, b in pairwise(log.samples)):
        if conflicts > max(3, len(log.samples) / 4):
            raise Unreadable(
                "Many times have two values, as if it held several loggers. Save each as a file of its own."
            )
        log.warnings.append(f"{conflicts} times have two different values. Both are kept.")
