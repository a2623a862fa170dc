"""POST /api/v1/telemetry/, and the routes for other makers' formats."""

import re
import time
from dataclasses import replace
from functools import partial
from urllib.parse import parse_qsl

from prometheus_client import Counter

from audit import machines
from audit.canonical import storable
from audit.grouping import Groups, Lookups
from audit.machines import Call, GroupCommit, Keys, Reply
from shipments.models import IngestKey
from shipments.telemetry import payload, routine, trackers
from shipments.telemetry.ingest import ingest
from shipments.telemetry.payload import Batch

PATH = "/api/v1/telemetry/"
ROUTES = re.compile(
    r"/api/v1/(?:telemetry/(?:(?P<format>traccar|osmand|things-stack)/?)?|(?P<token>stl_[\w-]+)/telemetry/?)"
)
NO_KEY = machines.unauthorised("Send an ingest key as `Authorization: Bearer KEY`.")
READINGS = Counter("sentinel_readings", "Readings posted.", ["outcome"])
STORED, DUPLICATES, REJECTED = map(READINGS.labels, ["stored", "duplicate", "rejected"])
ROUTINE_SECONDS = machines.COMMIT_SECONDS.labels("routine readings")
MOST_WAITING = 200_000


def _write(batches: list[Batch]) -> list[Reply]:
    receipts = ingest(batches)
    STORED.inc(sum(receipt.stored - batch.stored for receipt, batch in zip(receipts, batches, strict=True)))
    DUPLICATES.inc(sum(each.duplicates for each in receipts))
    REJECTED.inc(sum(len(each.rejected) for each in receipts))
    return [Reply(200, each) for each in receipts]


async def _write_routine(writer: routine.Writer, batches: list[Batch]) -> list[None]:
    with ROUTINE_SECONDS.time():
        STORED.inc(await writer.take_from(batches))
    return [None] * len(batches)


keys = Keys(IngestKey)
devices = Lookups(trackers.devices_named)
routine_writers = [routine.Writer() for _ in range(4)]
routine_commits = Groups([partial(_write_routine, each) for each in routine_writers], full_size=400)
commits = GroupCommit("readings", _write, full_size=400, writers=3)


async def serve(call: Call, route: re.Match[str]) -> Reply:
    format_name, token = route.group("format", "token")
    if call.method != "POST" and (call.method, format_name) != ("GET", "osmand"):
        return machines.ONLY_POST
    # These two senders cannot set a header.
    if token:
        format_name = "thingsboard"
    elif format_name == "osmand":
        token = dict(parse_qsl(call.query)).get("key")
    if (key := await keys.holder(call, key=token)) is None:
        return NO_KEY
    if routine_commits.waiting_size + commits.waiting_size > MOST_WAITING:
        return machines.NOT_STORED
    try:
        batch = await _translate(format_name, call, key) if format_name else payload.parse(call.body, now=time.time())
    except payload.Unreadable as error:
        return Reply(error.status, {"detail": storable(str(error))})
    batch.only_devices = key.only_devices
    return await store(batch)


async def store(batch: Batch) -> Reply:
    """Two queues, so that healthy loads never wait behind one that has news or is locked."""
    await routine_commits.submit(batch, size=batch.size)
    if left := batch.size:
        return await commits.submit(batch, size=left)
    return Reply(200, batch.receipt())


async def _translate(format_name: str, call: Call, key: IngestKey) -> Batch:
    reports = trackers.read(format_name, body=call.body, query=call.query)
    if format_name == "thingsboard":
        if len(key.only_devices) != 1:
            raise payload.Unreadable("This token names no device. Limit its key to exactly one.")
        reports = [replace(each, device=min(key.only_devices)) for each in reports]
    known = await devices.submit({each.device for each in reports}, size=len(reports))
    return payload.from_translated([trackers.as_reading(each, known) for each in reports], now=time.time())
