"""Stores the readings of loads that have no news, which is nearly all of them, in one statement.

This process remembers each such track as it last saved it. The statement saves a track only if its version is still
that one, and its readings only with it. Whatever is left goes the usual way, under lock.
"""

import logging
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence

import psycopg
from django.db import connection

from shipments.rules.exposure import Sample
from shipments.telemetry import storage, tracks
from shipments.telemetry.payload import Batch
from shipments.telemetry.tracks import Track

logger = logging.getLogger(__name__)

MOST_REMEMBERED = 200_000

# SKIP LOCKED, because a statement that waits for no assignment needs no place in the order of locks.
_STORE = f"""
    WITH free AS MATERIALIZED (
        SELECT id FROM shipments_assignment WHERE id = ANY(%s::int8[]) FOR NO KEY UPDATE SKIP LOCKED
    ), saved AS (
        {tracks.SAVE} AND a.version = new.version AND a.id = ANY(ARRAY(TABLE free)) RETURNING a.device_id
    ), stored AS (
        {storage.INSERT} WHERE device_id IN (TABLE saved)
    )
    SELECT coalesce(json_agg(device_id), '[]') FROM saved"""  # noqa: S608 - made of constants

_remembered: dict[str, Track] = {}


def remember(committed: Mapping[str, Track]) -> None:
    if len(_remembered) > MOST_REMEMBERED:
        _remembered.clear()
    _remembered.update(
        {serial: each for serial, each in committed.items() if each.ends_at is None and _is_routine(each)}
    )


class Writer:
    """It works on the event loop: with a thread, passing the GIL to and fro would cost more than a small group does."""

    def __init__(self) -> None:
        self._cursor: psycopg.AsyncCursor | None = None

    async def take_from(self, batches: Sequence[Batch], *, leaving: Container[str] = ()) -> int:
        """Commit the routine readings, take them out of their batches, and say how many they were."""
        by_serial = _by_serial(batches)
        counted = _count(by_serial, leaving)
        saved = await self._save(counted, by_serial) if counted else {}
        for track in saved.values():
            track.version += 1
        _remembered.update(saved)
        for batch in batches:
            left = [each for each in batch.readings if each[1] not in saved]
            batch.stored, batch.readings = len(batch.readings) - len(left), left
        return sum(batch.stored for batch in batches)

    async def aclose(self) -> None:
        if self._cursor:
            await self._cursor.connection.close()

    async def _save(self, counted: dict[str, Track], by_serial: Mapping[str, list[Sample]]) -> dict[str, Track]:
        rows = [(track.device_id, sample) for serial, track in counted.items() for sample in by_serial[serial]]
        changes = tracks.as_columns(counted.values())
        try:
            if self._cursor is None or self._cursor.connection.closed:
                database = await psycopg.AsyncConnection.connect(autocommit=True, **connection.get_connection_params())
                self._cursor = psycopg.AsyncCursor(database)
            await self._cursor.execute(_STORE, [changes[0], *changes, *storage.as_columns(rows)])
            [[device_ids]] = await self._cursor.fetchall()
        except psycopg.IntegrityError:  # A logger's file has just brought one of the same readings.
            return {}
        except psycopg.Error as error:
            logger.warning("Routine readings take the slower way: %s", error)
            return {}
        if len(device_ids) == len(counted):
            return counted
        saved = set(device_ids)
        return {serial: track for serial, track in counted.items() if track.device_id in saved}


def _by_serial(batches: Sequence[Batch]) -> dict[str, list[Sample]]:
    """Without any device that some sender may not speak for."""
    by_serial = defaultdict(list)
    for batch in batches:
        for _, serial, sample in batch.readings:
            by_serial[serial].append(sample)
    for batch in (each for each in batches if each.only_devices):
        for _, serial, _ in batch.readings:
            if not batch.may_speak_for(serial):
                by_serial.pop(serial, None)
    return by_serial


def _count(by_serial: Mapping[str, list[Sample]], leaving: Container[str]) -> dict[str, Track]:
    """The tracks whose readings are all new and bring no news."""
    counted = {}
    for serial, samples in by_serial.items():
        # Taken out, so that no other writer has it, and a count that is not committed is forgotten.
        if (track := _remembered.pop(serial, None)) and serial not in leaving:
            if_all_new = track.tally.count + len(samples)
            track.add(samples)
            if track.tally.count == if_all_new and _is_routine(track):
                counted[serial] = track
    return counted


def _is_routine(track: Track) -> bool:
    # A diverted load's terms depend on its store, which no version covers.
    return not (track.needs_review or track.is_diverted)
