"""Stores the readings of loads that have no news, which is nearly all of them, in one statement.

This process remembers each such track as it last saved it. The statement saves a track only if its version is still
that one, and its readings only with it. Whatever is left goes the usual way, under lock.
"""

from collections.abc import Iterable, Mapping

from django.db import IntegrityError

from shipments.rules.exposure import Sample
from shipments.telemetry import storage, tracks
from shipments.telemetry.tracks import Track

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


def remember(committed: Iterable[tuple[str, Track]]) -> None:
    if len(_remembered) > MOST_REMEMBERED:
        _remembered.clear()
    _remembered.update((serial, track) for serial, track in committed if track.ends_at is None and _is_routine(track))


def store(by_serial: Mapping[str, list[Sample]]) -> set[str]:
    """Returns the serials whose readings, all of them new, are now committed."""
    counted = {}
    for serial, samples in by_serial.items():
        # Taken out, so that no other thread has it, and a count that is not committed is forgotten.
        if track := _remembered.pop(serial, None):
            if_all_new = track.tally.count + len(samples)
            track.add(samples)
            if track.tally.count == if_all_new and _is_routine(track):
                counted[serial] = track
    if not counted:
        return set()
    rows = [(track.device_id, sample) for serial, track in counted.items() for sample in by_serial[serial]]
    changes = tracks.as_columns(counted.values())
    try:
        with storage.prepared_cursor() as cursor:
            [[saved]] = cursor.execute(_STORE, [changes[0], *changes, *storage.as_columns(rows)])
    except IntegrityError:  # A logger's file has just brought one of the same readings.
        return set()
    if len(saved) < len(counted):
        device_ids = set(saved)
        counted = {serial: track for serial, track in counted.items() if track.device_id in device_ids}
    for track in counted.values():
        track.version += 1
    _remembered.update(counted)
    return set(counted)


def _is_routine(track: Track) -> bool:
    # A diverted load's terms depend on its store, which no version covers.
    return not (track.needs_review or track.needs_recount or track.is_diverted)
