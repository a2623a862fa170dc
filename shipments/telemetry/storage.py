"""The readings table. Plain SQL: a batch of any size is one statement."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import msgspec
import psycopg
from django.db import connection

from shipments.clock import instant
from shipments.models import Reading
from shipments.rules.exposure import Sample

Key = tuple[int, float, float]

INSERT = """
    INSERT INTO shipments_reading (device_id, at, temp_c, ambient_c, lat, lng)
    SELECT device_id, to_timestamp(at), temp_c, ambient_c, lat, lng
    FROM unnest(%s::int8[], %s::float8[], %s::float8[], %s::float8[], %s::float8[], %s::float8[])
         AS posted (device_id, at, temp_c, ambient_c, lat, lng)"""


def array(values: Sequence[Any]) -> str:
    """A PostgreSQL array literal of numbers or printable text. It costs half of what adapting a list does."""
    return "{" + msgspec.json.encode(values)[1:-1].decode() + "}"


@contextmanager
def prepared_cursor() -> Iterator[psycopg.Cursor]:
    """Django's own would have each statement parsed and planned again, which is half the cost of a small batch."""
    connection.ensure_connection()
    with connection.wrap_database_errors, psycopg.Cursor(connection.connection) as cursor:
        yield cursor


def lock_devices(serials: Collection[str]) -> dict[str, tuple[int, bool]]:
    """Each known serial's id, and whether it is simulated. The lock keeps its assignments from changing."""
    with prepared_cursor() as cursor:
        cursor.execute(
            "SELECT serial, id, simulated FROM shipments_device WHERE serial = ANY(%s) ORDER BY id FOR NO KEY UPDATE",
            [array([serial for serial in serials if serial.isprintable()])],
        )
        return {serial: (pk, simulated) for serial, pk, simulated in cursor.fetchall()}


def as_columns(rows: Sequence[tuple[int, Sample]]) -> list[str]:
    """The parameters of INSERT, for readings by device id."""
    device_ids, samples = zip(*rows, strict=True)
    return [array(device_ids), *map(array, zip(*map(msgspec.structs.astuple, samples), strict=True))]


def insert(rows: Sequence[tuple[int, Sample]]) -> set[Key] | None:
    """Store readings by device id. Returns the keys of the new ones, or None if all were new."""
    if not rows:
        return None
    with prepared_cursor() as cursor:
        cursor.execute(f"{INSERT} ON CONFLICT DO NOTHING RETURNING device_id, at, temp_c", as_columns(rows))
        if cursor.rowcount == len(rows):
            return None
        return {(device_id, at.timestamp(), temp_c) for device_id, at, temp_c in cursor.fetchall()}


def samples_between(device_id: int, start: float, end: float | None) -> list[Sample]:
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT date_part('epoch', at), temp_c, ambient_c, lat, lng FROM shipments_reading
               WHERE device_id = %s AND at BETWEEN %s AND %s ORDER BY at""",
            [device_id, instant(start), "infinity" if end is None else instant(end)],
        )
        return [Sample(*row) for row in cursor.fetchall()]


def count_between(device_id: int, start: float, end: float) -> int:
    return Reading.objects.filter(device=device_id, at__range=(instant(start), instant(end))).count()


def fingerprint(device_id: int, start: datetime | None, end: datetime | None) -> str:
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT encode(sha256(string_agg(timestamptz_send(at) || float8send(temp_c), ''
                                               ORDER BY at, temp_c)), 'hex')
               FROM shipments_reading WHERE device_id = %s AND at BETWEEN %s AND %s""",
            [device_id, start, end or "infinity"],
        )
        return cursor.fetchone()[0] or ""
