"""What the routes for machines share. They are served ahead of Django's handler, because they are the hot ones."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Generic, NamedTuple, TypeVar

from cachetools import TTLCache
from django.db import InterfaceError, OperationalError, connection
from prometheus_client import Counter, Histogram

from audit.keys import KeyHolder

logger = logging.getLogger(__name__)
T = TypeVar("T")
Holder = TypeVar("Holder", bound=KeyHolder)

KEY_TRUSTED_SECONDS = 1
KEY_REMEMBERED_SECONDS = 24 * 3600
DATABASE_IS_DOWN = (OperationalError, InterfaceError)
UNAVAILABLE = "The database is down, full or busy. Nothing was acknowledged, so try again shortly."

COMMIT_SECONDS = Histogram("sentinel_commit_seconds", "The time that a group of requests took to store.", ["of"])
UNSTORED = Counter(
    "sentinel_unstored_requests", "Requests that were not acknowledged, through Sentinel's fault.", ["of"]
)


class Call(NamedTuple):
    method: str
    headers: Mapping[bytes, bytes]
    query: str
    body: bytes
    over_rate: bool = False
    """Its address has sent too many requests that no key vouched for."""

    def header(self, name: str) -> str:
        return self.headers.get(name.lower().encode(), b"").decode("latin-1")


class Reply(NamedTuple):
    status: int
    content: Any
    headers: Sequence[tuple[bytes, bytes]] = ()


NOT_STORED = Reply(503, {"detail": UNAVAILABLE}, [(b"retry-after", b"2")])
ONLY_POST = Reply(405, {"detail": "Only POST is allowed."}, [(b"allow", b"POST")])


def unauthorised(detail: str) -> Reply:
    return Reply(401, {"detail": detail}, [(b"www-authenticate", b"Bearer")])


class DatabaseThread:
    """A thread that keeps its connection, which spares each call a trip to the pool."""

    def __init__(self, name: str) -> None:
        self._thread = ThreadPoolExecutor(1, name)

    async def __call__(self, function: Callable[[Any], T], argument: Any) -> T:
        def call() -> T:
            try:
                return function(argument)
            except DATABASE_IS_DOWN:
                connection.close()  # It may have died while idle.
                return function(argument)

        return await asyncio.get_running_loop().run_in_executor(self._thread, call)

    def disconnect(self) -> None:
        self._thread.submit(lambda: connection.close()).result()


look_up = DatabaseThread("lookups")


class Keys(Generic[Holder]):
    def __init__(self, model: type[Holder]) -> None:
        self.model = model
        self._trusted: TTLCache[str, Holder] = TTLCache(100_000, KEY_TRUSTED_SECONDS)
        self._seen: TTLCache[str, bool] = TTLCache(100_000, KEY_REMEMBERED_SECONDS)

    async def holder(self, authorization: str, *, over_rate: bool) -> Holder | None:
        """An address that has been guessing costs no more queries, yet a key that has worked goes on working."""
        holder = self._trusted.get(authorization)
        if holder is None and (not over_rate or authorization in self._seen):  # noqa: SIM102
            if holder := await look_up(self.model.presenting, authorization):
                self._trusted[authorization], self._seen[authorization] = holder, True
        return holder


class GroupCommit(Generic[T]):
    """The requests that arrive during one transaction share the next. Each is answered only after its commit.

    A group that has reached `full_size` gains nothing by growing, so it goes to another writer, if one is idle. Python
    then works on one group while PostgreSQL works on another.
    """

    def __init__(
        self, name: str, write: Callable[[list[T]], list[Reply]], *, full_size: int, most_waiting: int, writers: int = 1
    ) -> None:
        self.name, self.write, self.full_size, self.most_waiting = name, write, full_size, most_waiting
        self.threads = [DatabaseThread(name) for _ in range(writers)]
        self._writers: dict[DatabaseThread, asyncio.Task[None]] = {}
        self._waiting: deque[tuple[T, int, asyncio.Future[Reply]]] = deque()
        self._waiting_size = 0

    @property
    def is_full(self) -> bool:
        return self._waiting_size > self.most_waiting

    def submit(self, work: T, *, size: int) -> asyncio.Future[Reply]:
        reply: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._waiting.append((work, size, reply))
        self._waiting_size += size
        if not self._writers or self._waiting_size >= self.full_size:  # noqa: SIM102
            if idle := next((each for each in self.threads if each not in self._writers), None):
                self._writers[idle] = asyncio.create_task(self._write_waiting(idle))
        return reply

    async def _write_waiting(self, thread: DatabaseThread) -> None:
        try:
            while self._waiting and (len(self._writers) == 1 or self._waiting_size >= self.full_size):
                group, futures = self._take_group()
                for future, reply in zip(futures, await self._write(group, thread), strict=True):
                    if not future.cancelled():
                        future.set_result(reply)
        finally:
            del self._writers[thread]

    def _take_group(self) -> tuple[list[T], list[asyncio.Future[Reply]]]:
        group, futures, until = [], [], self._waiting_size - self.full_size
        while self._waiting and self._waiting_size > until:
            work, size, future = self._waiting.popleft()
            self._waiting_size -= size
            group.append(work)
            futures.append(future)
        return group, futures

    async def _write(self, group: list[T], thread: DatabaseThread) -> list[Reply]:
        try:
            with COMMIT_SECONDS.labels(self.name).time():
                return await thread(self.write, group)
        except DATABASE_IS_DOWN as error:
            logger.error("The %s were not stored: %s", self.name, error)
            UNSTORED.labels(self.name).inc(len(group))
            return [NOT_STORED] * len(group)
        except Exception:
            if len(group) > 1:  # One sender's trouble must not fail the others.
                return [reply for work in group for reply in await self._write([work], thread)]
            logger.exception("The %s were not stored", self.name)
            UNSTORED.labels(self.name).inc()
            return [Reply(500, {"detail": f"The {self.name} could not be stored."})]
