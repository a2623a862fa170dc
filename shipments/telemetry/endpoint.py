"""POST /api/v1/telemetry/, served ahead of Django's handler because it is the one hot route."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

from cachetools import TTLCache
from django.db import InterfaceError, OperationalError, connection

from shipments.models import IngestKey
from shipments.telemetry import payload
from shipments.telemetry.ingest import ingest
from shipments.telemetry.payload import Batch, Receipt

logger = logging.getLogger(__name__)
T = TypeVar("T")

PATH = "/api/v1/telemetry/"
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
        self._trusted: TTLCache[bytes, bool] = TTLCache(100_000, KEY_TRUSTED_SECONDS)
        self._waiting: list[tuple[Batch, asyncio.Future[Reply]]] = []
        self._waiting_readings = 0
        self._writer: asyncio.Task[None] | None = None

    async def __call__(self, method: str, authorization: bytes, body: bytes) -> Reply:
        if method != "POST":
            return Reply(405, {"detail": "Only POST is allowed."}, [(b"allow", b"POST")])
        if authorization not in self._trusted:
            try:
                if not await self._query(IngestKey.presenting, authorization.decode("latin-1")):
                    return NO_KEY
            except (OperationalError, InterfaceError):
                return NOT_STORED
            self._trusted[authorization] = True
        if self._waiting_readings > MAX_WAITING_READINGS:
            return NOT_STORED
        try:
            batch = payload.parse(body, now=time.time())
        except payload.Unreadable as error:
            return Reply(error.status, {"detail": str(error)})

        reply: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._waiting.append((batch, reply))
        self._waiting_readings += len(batch.readings)
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write_waiting())
        return await reply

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
