"""Lets many requests share one trip to the database."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Generic, TypeVar

from django.db import InterfaceError, OperationalError, connection

Work = TypeVar("Work")
Result = TypeVar("Result")
Handler = Callable[[list[Work]], Awaitable[Sequence[Result]]]

SLOW_SECONDS = 0.05
DATABASE_IS_DOWN = (OperationalError, InterfaceError)


class Groups(Generic[Work, Result]):
    """The work that arrives during one call to a handler shares the next.

    Another handler joins in when `full_size` is waiting, since a group gains nothing by growing further: Python then
    works on one while PostgreSQL works on another. One also joins in when those at work are slow. Groups can therefore
    pass each other, unless `names_in` finds a name that they share.
    """

    def __init__(
        self,
        handlers: Sequence[Handler[Work, Result]],
        *,
        full_size: int,
        names_in: Callable[[list[Work]], Set[str]] = lambda group: frozenset(),
    ) -> None:
        self.handlers, self.full_size, self.names_in, self.waiting_size = handlers, full_size, names_in, 0
        self._waiting: deque[tuple[Work, int, asyncio.Future[Result]]] = deque()
        self._busy: dict[Handler[Work, Result], asyncio.Task[None]] = {}
        # The busy handlers that are not slow yet. What is waiting is left to them.
        self._back_soon: set[Handler[Work, Result]] = set()
        self._names_until: dict[asyncio.Event, Set[str]] = {}

    def submit(self, work: Work, *, size: int = 1) -> asyncio.Future[Result]:
        result: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append((work, size, result))
        self.waiting_size += size
        if self._needs_a_handler():
            self._wake_a_handler()
        return result

    def _needs_a_handler(self) -> bool:
        return bool(self._waiting) and (not self._back_soon or self.waiting_size >= self.full_size)

    def _wake_a_handler(self) -> None:
        if idle := next((each for each in self.handlers if each not in self._busy), None):
            self._back_soon.add(idle)
            self._busy[idle] = asyncio.create_task(self._keep_busy(idle))

    def _stop_waiting_for(self, handler: Handler[Work, Result]) -> None:
        self._back_soon.discard(handler)
        if self._needs_a_handler():
            self._wake_a_handler()

    async def _keep_busy(self, handler: Handler[Work, Result]) -> None:
        try:
            self._back_soon.discard(handler)
            while self._needs_a_handler():
                group, futures = self._take_group()
                self._back_soon.add(handler)
                patience = asyncio.get_running_loop().call_later(SLOW_SECONDS, self._stop_waiting_for, handler)
                await _settle(futures, self._in_turn(handler, group))
                patience.cancel()
                self._back_soon.discard(handler)
        finally:
            self._back_soon.discard(handler)
            del self._busy[handler]

    def _take_group(self) -> tuple[list[Work], list[asyncio.Future[Result]]]:
        group, futures, until = [], [], self.waiting_size - self.full_size
        while self._waiting and self.waiting_size > until:
            work, size, future = self._waiting.popleft()
            self.waiting_size -= size
            group.append(work)
            futures.append(future)
        return group, futures

    async def _in_turn(self, handler: Handler[Work, Result], group: list[Work]) -> Sequence[Result]:
        names, ended = self.names_in(group), asyncio.Event()
        earlier = [its_end for its_end, its_names in self._names_until.items() if not names.isdisjoint(its_names)]
        self._names_until[ended] = names
        try:
            for its_end in earlier:
                await its_end.wait()
            return await handler(group)
        finally:
            del self._names_until[ended]
            ended.set()


async def _settle(futures: list[asyncio.Future[Result]], results: Awaitable[Sequence[Result]]) -> None:
    try:
        for future, result in zip(futures, await results, strict=True):
            if not future.done():
                future.set_result(result)
    except Exception as error:
        for future in futures:
            if not future.done():
                future.set_exception(error)


class DatabaseThread(ThreadPoolExecutor):
    """A thread that keeps its connection, which spares each call a trip to the pool."""

    def __init__(self, name: str) -> None:
        super().__init__(1, name)

    async def __call__(self, function: Callable[[Any], Result], argument: Any) -> Result:
        def call() -> Result:
            try:
                return function(argument)
            except DATABASE_IS_DOWN:
                connection.close()  # It may have died while idle.
                return function(argument)

        return await asyncio.get_running_loop().run_in_executor(self, call)


class Lookups(Groups[Collection[str], Mapping[str, Result]]):
    """Finds rows by name. Each caller gets those that its whole group asked for."""

    thread = DatabaseThread("lookups")

    def __init__(self, find: Callable[[set[str]], Mapping[str, Result]]) -> None:
        super().__init__([self._find_all], full_size=1000)
        self.find = find

    async def _find_all(self, group: list[Collection[str]]) -> list[Mapping[str, Result]]:
        return [await self.thread(self.find, set().union(*group))] * len(group)
