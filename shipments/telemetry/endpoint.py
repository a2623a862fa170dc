"""POST /api/v1/telemetry/, served ahead of Django's handler because it is the one hot route."""

import asyncio
import logging
import re
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar
from urllib.parse import parse_qsl

from cachetools import TTLCache
from django.db import InterfaceError, OperationalError, connection

from audit.canonical import storable
from shipments.models import IngestKey
from shipments.telemetry import payload, trackers
from shipments.telemetry.ingest import ingest
from shipments.telemetry.payload import Batch, Receipt

logger = logging.getLogger(__name__)
T = TypeVar("T")

PATH = "/api/v1/telemetry/"
ROUTES = re.compile(
    r"/api/v1/(?:telemetry/(?:(?P<format>traccar|osmand|things-stack)/?)?|(?P<token>stl_[\w-]+)/telemetry/?)"
)
KEY_TRUSTED_SECONDS = 1
MAX_WAITING_READINGS = 200_000


class Reply(NamedTuple):
    status: int
    content: Any
    headers: Sequence[tuple[bytes, bytes]] = ()


NOT_STORED = Reply(503, {"detail": "Nothing was acknowledged. Send it again shortly."}, [(b"retry-after", b"2")])
NO_KEY = Reply(
    401, {"detail": "Send an ingest key as `Authorization: Bearer KEY`."}, [(b"www-authenticate", b"Bearer")]
)


class TelemetryEndpoint:
    """Group commit: the requests that arrive during one transaction share the next."""

    def __init__(self) -> None:
        self._database = ThreadPoolExecutor(1, "ingest")
        self._trusted: TTLCache[str, frozenset[str]] = TTLCache(100_000, KEY_TRUSTED_SECONDS)
        self._waiting: list[tuple[Batch, asyncio.Future[Reply]]] = []
        self._waiting_readings = 0
        self._writer: asyncio.Task[None] | None = None

    async def __call__(
        self, route: re.Match[str], *, method: str, authorization: str, query: str, body: bytes
    ) -> Reply:
        format_name = route["format"] or ("thingsboard" if route["token"] else "")
        if method != "POST" and (method, format_name) != ("GET", "osmand"):
            return Reply(405, {"detail": "Only POST is allowed."}, [(b"allow", b"POST")])
        if token := route["token"] or (format_name == "osmand" and dict(parse_qsl(query)).get("key")):
            authorization = f"Bearer {token}"  # These senders cannot set a header.
        try:
            if (only_devices := await self._devices_for(authorization)) is None:
                return NO_KEY
            if self._waiting_readings > MAX_WAITING_READINGS:
                return NOT_STORED
            batch = (
                await self._translate(format_name, body, query, only_devices)
                if format_name
                else payload.parse(body, now=time.time())
            )
        except (OperationalError, InterfaceError):
            return NOT_STORED
        except payload.Unreadable as error:
            return Reply(error.status, {"detail": storable(str(error))})
        batch.only_devices = only_devices

        reply: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._waiting.append((batch, reply))
        self._waiting_readings += len(batch.readings)
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write_waiting())
        return await reply

    async def _devices_for(self, authorization: str) -> frozenset[str] | None:
        """The devices that a key is limited to, if any. None for a bad key."""
        serials = self._trusted.get(authorization)
        if serials is None and (key := await self._query(IngestKey.presenting, authorization)):
            serials = self._trusted[authorization] = frozenset(key.serials)
        return serials

    async def _translate(self, format_name: str, body: bytes, query: str, only_devices: frozenset[str]) -> Batch:
        reports = trackers.read(format_name, body=body, query=query)
        if format_name == "thingsboard":
            if len(only_devices) != 1:
                raise payload.Unreadable("This token names no device. Limit its key to exactly one.")
            reports = [replace(each, device=min(only_devices)) for each in reports]
        devices = await self._query(trackers.devices_of, reports)
        return payload.from_translated([trackers.as_reading(each, devices) for each in reports], now=time.time())

    async def _write_waiting(self) -> None:
        while self._waiting:
            group, self._waiting, self._waiting_readings = self._waiting, [], 0
            replies = await self._write([batch for batch, _ in group])
            for (_, future), reply in zip(group, replies, strict=True):
                if not future.cancelled():
                    future.set_result(reply)

    async def _write(self, batches: list[Batch]) -> list[Reply]:
        try:
            receipts: list[Receipt] = await self._query(ingest, batches)
        except (OperationalError, InterfaceError) as error:
            logger.error("Readings were not stored: %s", error)
            return [NOT_STORED] * len(batches)
        except Exception:
            if len(batches) > 1:  # One sender's trouble must not fail the others.
                return [reply for batch in batches for reply in await self._write([batch])]
            logger.exception("Readings were not stored")
            return [Reply(500, {"detail": "The readings could not be stored."})]
        return [Reply(200, receipt) for receipt in receipts]

    async def _query(self, function: Callable[[Any], T], argument: Any) -> T:
        def call() -> T:
            try:
                return function(argument)
            except (OperationalError, InterfaceError):
                connection.close()  # The thread keeps its connection, which may have died while idle.
                return function(argument)

        return await asyncio.get_running_loop().run_in_executor(self._database, call)
