"""POST /api/v1/telemetry/, and the routes for other makers' formats."""

import re
import time
from dataclasses import replace
from urllib.parse import parse_qsl

from audit import machines
from audit.canonical import storable
from audit.grouping import Lookups
from audit.machines import Call, Keys, Reply
from shipments.models import IngestKey
from shipments.telemetry import payload, queues, trackers
from shipments.telemetry.payload import Batch

PATH = "/api/v1/telemetry/"
ROUTES = re.compile(
    r"/api/v1/(?:telemetry/(?:(?P<format>traccar|osmand|things-stack)/?)?|(?P<token>stl_[\w-]+)/telemetry/?)"
)
NO_KEY = machines.unauthorised("Send an ingest key as `Authorization: Bearer KEY`.")

keys = Keys(IngestKey)
devices = Lookups(trackers.devices_named)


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
    if queues.are_full():
        return machines.NOT_STORED
    try:
        batch = await _translate(format_name, call, key) if format_name else payload.parse(call.body, now=time.time())
    except payload.Unreadable as error:
        return Reply(error.status, {"detail": storable(str(error))})
    batch.only_devices = key.only_devices
    return await queues.store(batch)


async def _translate(format_name: str, call: Call, key: IngestKey) -> Batch:
    reports = trackers.read(format_name, body=call.body, query=call.query)
    if format_name == "thingsboard":
        if len(key.only_devices) != 1:
            raise payload.Unreadable("This token names no device. Limit its key to exactly one.")
        reports = [replace(each, device=min(key.only_devices)) for each in reports]
    known = await devices.submit({each.device for each in reports}, size=len(reports))
    return payload.from_translated([trackers.as_reading(each, known) for each in reports], now=time.time())
