"""Limits on the rate of requests, the size of a body, and the memory that all bodies take. Each is for one process."""

import asyncio
import re
import time
from collections import Counter
from functools import lru_cache
from typing import Any, Self

from channels.db import database_sync_to_async
from django.conf import settings

from audit.machines import Reply
from sentinel_site.live import callers
from shipments.loggers import reader

UPLOADS = re.compile(r"(/api/v1)?/shipments/[^/]+/files/")
UPLOAD_BYTES = reader.MOST_BYTES + 100_000  # With room for the form around the file.
ALL_BODIES_BYTES = 256_000_000
SMALL_BODY_BYTES = 200_000  # Always admitted, so that large ones cannot crowd out a tracker or a login.
STALLED_SECONDS = 30


class Exceeded(Exception):
    def __init__(self, status: int, detail: str, *, retry_after: int | None = None) -> None:
        self.reply = Reply(status, {"detail": detail}, [(b"retry-after", b"%d" % retry_after)] if retry_after else [])


def _minute() -> int:
    return int(time.time() // 60)


@lru_cache(maxsize=1)
def _requests_in(minute: int) -> Counter[str]:
    return Counter()


def _address(scope: Any) -> str:
    return str(scope["client"][0]) if scope.get("client") else ""


def is_over_rate(scope: Any) -> bool:
    made = _requests_in(_minute()).get(_address(scope))
    return bool(made and made >= settings.ENV.requests_per_minute)


def count_request(scope: Any) -> None:
    if is_over_rate(scope):
        detail = f"This address has made {settings.ENV.requests_per_minute:,} requests this minute."
        raise Exceeded(429, detail, retry_after=60 - int(time.time() % 60))
    _requests_in(_minute())[_address(scope)] += 1


class Body:
    """A request's body. A large one counts against the memory for all of them until it has been answered."""

    held_by_all = 0

    def __init__(self, scope: Any, headers: dict[bytes, bytes]) -> None:
        self.scope, self.announced, self.held = scope, int(headers.get(b"content-length", 0)), 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        Body.held_by_all -= self.held

    async def read(self, receive: Any) -> bytes:
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        if self.scope["method"] == "POST" and UPLOADS.fullmatch(self.scope["path"]) and await self._is_logged_in():
            limit = UPLOAD_BYTES
        # A timer would cost a small request more than reading it does.
        is_small = 0 < self.announced <= SMALL_BODY_BYTES
        chunks, size = [], 0
        while self.announced <= limit and size <= limit:
            message = await (receive() if is_small else _in_time(receive))
            if message["type"] == "http.disconnect":
                raise ConnectionError
            chunks.append(message.get("body", b""))
            if (size := size + len(chunks[-1])) > SMALL_BODY_BYTES:
                self._hold(size)
            if size <= limit and not message.get("more_body"):
                return b"".join(chunks)
        raise Exceeded(413, f"The body is larger than {limit:,} bytes.")

    def _hold(self, size: int) -> None:
        self.held, Body.held_by_all = size, Body.held_by_all + size - self.held
        if Body.held_by_all > ALL_BODIES_BYTES:
            raise Exceeded(503, "Too many large requests are under way. Send it again shortly.", retry_after=5)

    async def _is_logged_in(self) -> bool:
        return bool(await database_sync_to_async(callers.identify)(self.scope))


async def _in_time(receive: Any) -> Any:
    try:
        return await asyncio.wait_for(receive(), STALLED_SECONDS)
    except TimeoutError:
        raise Exceeded(408, f"No more of the body came for {STALLED_SECONDS} seconds.") from None
