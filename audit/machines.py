"""What the routes for machines share. They are served ahead of Django's handler, because they are the hot ones."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Generic, TypeVar

from msgspec import Struct
from prometheus_client import Counter, Histogram

from audit.grouping import DATABASE_IS_DOWN, DatabaseThread, Groups, Lookups, Work
from audit.keys import KeyHolder

logger = logging.getLogger(__name__)
Holder = TypeVar("Holder", bound=KeyHolder)

KEY_TRUSTED_SECONDS = 1
UNAVAILABLE = "The database is down, full or busy. Nothing was acknowledged, so try again shortly."

COMMIT_SECONDS = Histogram("sentinel_commit_seconds", "The time that a group of requests took to store.", ["of"])
UNSTORED = Counter(
    "sentinel_unstored_requests", "Requests that were not acknowledged, through Sentinel's fault.", ["of"]
)


class Call(Struct, gc=False):
    method: str
    headers: Mapping[bytes, bytes]
    query: str
    body: bytes
    is_over_rate: Callable[[], bool]
    """Whether its address has sent too many requests that no key vouched for."""

    def header(self, name: str) -> str:
        return self.headers.get(name.lower().encode(), b"").decode("latin-1")

    @property
    def bearer(self) -> str:
        scheme, _, key = self.headers.get(b"authorization", b"").decode("latin-1").partition(" ")
        return key if scheme.lower() == "bearer" else ""


class Reply(Struct, gc=False):
    status: int
    content: Any
    headers: Sequence[tuple[bytes, bytes]] = ()


NOT_STORED = Reply(503, {"detail": UNAVAILABLE}, [(b"retry-after", b"2")])
ONLY_POST = Reply(405, {"detail": "Only POST is allowed."}, [(b"allow", b"POST")])


def unauthorised(detail: str) -> Reply:
    return Reply(401, {"detail": detail}, [(b"www-authenticate", b"Bearer")])


class Keys(Generic[Holder]):
    def __init__(self, model: type[Holder]) -> None:
        self._lookups = Lookups(model.presenting)
        self._checked: dict[str, tuple[Holder, float]] = {}

    async def holder(self, call: Call, *, key: str | None = None) -> Holder | None:
        """An address that has been guessing costs no more queries, yet a key that has worked goes on working."""
        key, now = (key or call.bearer).strip(), time.monotonic()
        holder, trusted_until = self._checked.get(key, (None, 0))
        if now < trusted_until or (holder is None and call.is_over_rate()):
            return holder
        if holder := (await self._lookups.submit([key])).get(key):
            self._checked[key] = holder, now + KEY_TRUSTED_SECONDS
        else:
            self._checked.pop(key, None)
        return holder


class GroupCommit(Groups[Work, Reply]):
    """A transaction for each group. A request is answered only after its commit."""

    def __init__(
        self, name: str, write: Callable[[list[Work]], list[Reply]], *, writers: int = 1, **grouping: Any
    ) -> None:
        self.name, self.write = name, write
        self.threads = [DatabaseThread(name) for _ in range(writers)]
        super().__init__([partial(self._write, thread) for thread in self.threads], **grouping)

    async def _write(self, thread: DatabaseThread, group: list[Work]) -> list[Reply]:
        try:
            with COMMIT_SECONDS.labels(self.name).time():
                return await thread(self.write, group)
        except DATABASE_IS_DOWN as error:
            logger.error("The %s were not stored: %s", self.name, error)
            UNSTORED.labels(self.name).inc(len(group))
            return [NOT_STORED] * len(group)
        except Exception:
            if len(group) > 1:  # One sender's trouble must not fail the others.
                return [reply for work in group for reply in await self._write(thread, [work])]
            logger.exception("The %s were not stored", self.name)
            UNSTORED.labels(self.name).inc()
            return [Reply(500, {"detail": f"The {self.name} could not be stored."})]
