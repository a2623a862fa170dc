"""Rows as CSV, JSON or xlsx, streamed; and the audit log's own export."""

import csv
import io
import json
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, time
from itertools import chain, islice
from typing import Any

import msgspec
import xlsxwriter
from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from audit.models import Entry

ENTRY_FIELDS = ["subject", "sequence", "at", "actor", "action", "summary", "details_json", "previous_hash", "hash"]
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
CONTENT_TYPES = {"csv": "text/csv; charset=utf-8", "json": "application/json", "xlsx": XLSX}
Rows = Iterable[Sequence[Any]]


def encoded(kind: str, fields: Sequence[str], rows: Rows) -> Iterator[bytes]:
    if kind == "xlsx":
        yield from _xlsx(fields, rows)
        return
    remaining = iter(rows)
    chunks = iter(lambda: list(islice(remaining, 2000)), [])
    if kind == "csv":
        yield "\ufeff".encode() + _csv([fields])  # Without the mark, Excel takes UTF-8 for another encoding.
        yield from map(_csv, chunks)
        return
    yield b"["
    for index, chunk in enumerate(chunks):
        yield b"," * bool(index) + msgspec.json.encode([dict(zip(fields, row, strict=True)) for row in chunk])[1:-1]
    yield b"]"


def _xlsx(fields: Sequence[str], rows: Rows) -> Iterator[bytes]:
    """A workbook is an archive, so it is built on disk before it is sent."""
    options = {"constant_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with tempfile.TemporaryFile() as file:
        with xlsxwriter.Workbook(file, options) as workbook:
            sheet = workbook.add_worksheet()
            for index, row in enumerate(chain([fields], rows)):
                for column, value in enumerate(row):
                    if isinstance(value, str | datetime | time):
                        sheet.write_string(index, column, value if isinstance(value, str) else value.isoformat())
                    else:
                        sheet.write(index, column, value)
        file.seek(0)
        yield from iter(lambda: file.read(2**16), b"")


def _csv(rows: Rows) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([_as_cell(value) for value in row] for row in rows)
    return text.getvalue().encode()


def _as_cell(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"  # Otherwise a spreadsheet runs it as a formula.
    return value.isoformat() if isinstance(value, datetime) else value


def download(name: str, kind: str, fields: Sequence[str], rows: Rows) -> StreamingHttpResponse:
    headers = {"Content-Disposition": str(content_disposition_header(True, f"{name}.{kind}"))}
    return StreamingHttpResponse(encoded(kind, fields, rows), content_type=CONTENT_TYPES[kind], headers=headers)


def entry_rows(entries: QuerySet[Entry]) -> Rows:
    return entries.order_by("subject", "sequence").values_list(*ENTRY_FIELDS).iterator()


def read_hashes(text: str) -> dict[tuple[str, int], str]:
    """Each exported entry's hash, by subject and sequence. Raises ValueError for anything but an export."""
    csv.field_size_limit(2**30)
    try:
        if text.lstrip().startswith("["):
            rows = json.loads(text)
        else:
            separator = max(",;\t", key=text.partition("\n")[0].count)
            rows = [row for row in csv.DictReader(io.StringIO(text), delimiter=separator) if any(row.values())]
        hashes = {(row["subject"], int(row["sequence"])): row["hash"] for row in rows}
    except (KeyError, TypeError, csv.Error) as error:
        raise ValueError(f"its rows need a subject, a sequence and a hash ({error})") from None
    if not hashes:
        raise ValueError("it holds no entries")
    return hashes
