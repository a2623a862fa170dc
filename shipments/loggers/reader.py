"""The one way to read a logger's file."""

import io
import re
import zipfile
from datetime import date
from itertools import pairwise

import charset_normalizer
from python_calamine import CalamineError, CalamineWorkbook

from shipments.loggers import berlinger, cells, table
from shipments.loggers.log import Answers, Log, Unreadable

MOST_BYTES = 64_000_000
MOST_UNPACKED_BYTES = 400_000_000
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1"]
WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

_SERIAL = re.compile(r"(?i)(?:serial\s*(?:number|no\.?|#)?|s/n|registration number)[\s:]+([A-Z0-9][\w-]*\d[\w-]*)")
_ZONE = re.compile(r"(?i)\b(?:UTC|GMT) ?([+-])(\d{1,2})(?::?(\d\d))?")
_COUNT = re.compile(r"(?i)(?:number of (?:readings|points)|record item count|mission sample count)\W+(\d+)")
_INTERVAL = re.compile(r"(?i)(?:interval|sample rate)\W+(?:every )?(\d+) ?(sec|min)")
_OWN_ALARM = re.compile(r"(?im)^\s*time (?:above|below).*\d.*$")


def read(content: bytes, answers: Answers) -> Log:
    if len(content) > MOST_BYTES:
        raise Unreadable(f"The file is larger than {MOST_BYTES // 10**6} MB.")
    if content.startswith(b"%PDF"):
        raise Unreadable("This is a PDF. Export the readings as CSV, text or xlsx.")
    rows = _fullest_sheet(content) if content.startswith(WORKBOOK_MARKS) else None
    lines = text_of(content).splitlines() if rows is None else ["\t".join(row).rstrip() for row in rows]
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


def sheets_of(content: bytes) -> list[list[list[str]]]:
    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                if sum(each.file_size for each in archive.infolist()) > MOST_UNPACKED_BYTES:
                    raise Unreadable(f"The workbook unpacks to more than {MOST_UNPACKED_BYTES // 10**6} MB.")
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        found = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in workbook.sheet_names)
        return [[list(map(cells.as_text, row)) for row in sheet.iter_rows()] for sheet in found if sheet.height]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise Unreadable(f"The workbook cannot be opened: {error}") from None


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
    if log.date_order != "ymd" and (first := log.rows[0][0]).year % 100 < first.day <= date.today().year % 100:  # noqa: DTZ011
        log.warnings.append(f"The first date was read as {first:%Y-%m-%d}. If the year comes first, write it in full.")
    if repeats := len(log.rows) - len(log.samples):
        log.warnings.append(f"{repeats} repeated rows were counted once.")
    if conflicts := sum(a.at == b.at for a, b in pairwise(log.samples)):
        if conflicts > max(3, len(log.samples) / 4):
            raise Unreadable(
                "Many times have two values, as if it held several loggers. Save each as a file of its own."
            )
        log.warnings.append(f"{conflicts} times have two different values. Both are kept.")
