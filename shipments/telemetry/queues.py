"""The two queues that a posted batch goes through, so that a routine one does not wait behind news or a lock.

A device's readings keep their order through both. Counted across a gap that is about to be filled, they could trip a
rule, and no later reading lifts a hold.
"""

import asyncio
from collections import Counter
from functools import partial

import prometheus_client

from audit import machines
from audit.grouping import Groups
from audit.machines import GroupCommit, Reply
from shipments.telemetry import routine
from shipments.telemetry.ingest import ingest
from shipments.telemetry.payload import Batch

FULL_GROUP = 400
MOST_WAITING = 200_000

READINGS = prometheus_client.Counter("sentinel_readings", "Readings posted.", ["outcome"])
STORED, DUPLICATES, REJECTED = map(READINGS.labels, ["stored", "duplicate", "rejected"])
ROUTINE_SECONDS = machines.COMMIT_SECONDS.labels("routine readings")

_serials_under_lock: Counter[str] = Counter()


def are_full() -> bool:
    return _routine.waiting_size + under_lock.waiting_size > MOST_WAITING


async def store(batch: Batch) -> Reply:
    reply = await _routine.submit(batch, size=batch.size)
    return reply if isinstance(reply, Reply) else await reply


async def _write_routine(writer: routine.Writer, batches: list[Batch]) -> list[Reply | asyncio.Future[Reply]]:
    with ROUTINE_SECONDS.time():
        STORED.inc(await writer.take_from(batches, leaving=_serials_under_lock))
    return [_pass_on(batch) if batch.size else Reply(200, batch.receipt()) for batch in batches]


def _pass_on(batch: Batch) -> asyncio.Future[Reply]:
    serials = _serials_in([batch])

    def release(_: object) -> None:
        _serials_under_lock.subtract(serials)
        for serial in serials:
            if not _serials_under_lock[serial]:
                del _serials_under_lock[serial]

    _serials_under_lock.update(serials)
    reply = under_lock.submit(batch, size=batch.size)
    reply.add_done_callback(release)
    return reply


def _write_under_lock(batches: list[Batch]) -> list[Reply]:
    receipts = ingest(batches)
    STORED.inc(sum(each.stored for each in receipts) - sum(each.stored for each in batches))
    DUPLICATES.inc(sum(each.duplicates for each in receipts))
    REJECTED.inc(sum(len(each.rejected) for each in receipts))
    return [Reply(200, each) for each in receipts]


def _serials_in(batches: list[Batch]) -> set[str]:
    return {serial for batch in batches for _, serial, _ in batch.readings}


routine_writers = [routine.Writer() for _ in range(4)]
_routine = Groups(
    [partial(_write_routine, each) for each in routine_writers], full_size=FULL_GROUP, names_in=_serials_in
)
under_lock = GroupCommit("readings", _write_under_lock, writers=3, full_size=FULL_GROUP, names_in=_serials_in)
