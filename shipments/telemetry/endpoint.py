"""POST /api/v1/telemetry/, and the routes for other makers' formats."""

import re
import time
from dataclasses import replace
from urllib.parse import parse_qsl

from prometheus_client import Counter

from audit import machines
from audit.canonical import storable
from audit.machines import Call, GroupCommit, Keys, Reply
from shipments.models import IngestKey
from shipments.telemetry import payload, trackers
from shipments.telemetry.ingest import ingest
from shipments.telemetry.payload import Batch

PATH = "/api/v1/telemetry/"
ROUTES = re.compile(
    r"/api/v1/(?:telemetry/(?:(?P<format>traccar|osmand|things-stack)/?)?|(?P<token>stl_[\w-]+)/telemetry/?)"
)
NO_KEY = machines.unauthorised("Send an ingest key as `Authorization: Bearer KEY`.")
READINGS = Counter("sentinel_readings", "Readings posted.", ["outcome"])


def _write(batches: list[Batch]) -> list[Reply]:
    receipts = ingest(batches)
    READINGS.labels("stored").inc(sum(each.stored for each in receipts))
    READINGS.labels("duplicate").inc(sum(each.duplicates for each in receipts))
    READINGS.labels("rejected").inc(sum(len(each.rejected) for each in receipts))
    return [Reply(200, each) for each in receipts]


keys = Keys(IngestKey)
commits = GroupCommit("readings", _write, full_size=400, most_waiting=200_000, writers=3)


async def serve(call: Call, route: re.Match[str]) -> Reply:
    format_name, authorization = (
        route["format"] or ("thingsboard" if route["token"] else ""),
        call.header("Authorization"),
    )
    if call.method != "POST" and (call.method, format_name) != ("GET", "osmand"):
        return machines.ONLY_POST
    if token := route["token"] or (format_name == "osmand" and dict(parse_qsl(call.query)).get("key")):
        authorization = f"Bearer {token}"  # These senders cannot set a header.
    if (key := await keys.holder(authorization, over_rate=call.over_rate)) is None:
        return NO_KEY
    if commits.is_full:
        return machines.NOT_STORED
    try:
        batch = await _translate(format_name, call, key) if format_name else payload.parse(call.body, now=time.time())
    except payload.Unreadable as error:
        return Reply(error.status, {"detail": storable(str(error))})
    batch.only_devices = key.only_devices
    return await commits.submit(batch, size=len(batch.readings) + len(batch.rejected))


async def _translate(format_name: str, call: Call, key: IngestKey) -> Batch:
    reports = trackers.read(format_name, body=call.body, query=call.query)
    if format_name == "thingsboard":
        if len(key.only_devices) != 1:
            raise payload.Unreadable("This token names no device. Limit its key to exactly one.")
        reports = [replace(each, device=min(key.only_devices)) for each in reports]
    devices = await machines.look_up(trackers.devices_of, reports)
    return payload.from_translated([trackers.as_reading(each, devices) for each in reports], now=time.time())
