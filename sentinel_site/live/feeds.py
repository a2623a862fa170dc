"""One renderer for each watched topic in each web process, however many people watch it."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from channels.db import database_sync_to_async
from channels.layers import get_channel_layer
from django.db import OperationalError
from redis import RedisError

logger = logging.getLogger(__name__)

RETRY_SECONDS = 1

Parts = dict[Any, Any]
Viewer = Callable[[Parts], None]
"""Takes the parts that changed, with None for one that has gone, and must not block."""


@dataclass(frozen=True)
class Topic:
    name: str
    render: Callable[[], Parts]
    groups: Sequence[str] = ()
    """The announcements that bring the next look forward."""
    version: Callable[[], Any] = time.monotonic
    """While this stays the same, nothing is rendered."""
    every_seconds: float = 1
    """Positions are not announced, and an announcement can be lost."""
    rest: float = 3
    """How many times as long as a look took to wait before the next, which caps its share of the process."""


class Feed:
    def __init__(self, topic: Topic) -> None:
        self.topic = topic
        self.viewers: set[Viewer] = set()
        self._parts: Parts = {}
        self._version: Any = None
        self._changed = asyncio.Event()
        self._tasks = [
            asyncio.create_task(self._keep_rendering()),
            *(asyncio.create_task(self._keep_listening(group)) for group in topic.groups),
        ]

    def add(self, viewer: Viewer) -> None:
        self.viewers.add(viewer)
        viewer(self._parts)  # Someone who reconnects may have missed any of them.

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def _keep_rendering(self) -> None:
        while True:
            self._changed.clear()
            started = time.monotonic()
            try:
                news = await database_sync_to_async(self._render_news, thread_sensitive=False)()
            except OperationalError as error:
                logger.warning("Could not render %s: %s", self.topic.name, error)
                news = {}
            except Exception:
                logger.exception("Could not render %s", self.topic.name)
                news = {}
            took = time.monotonic() - started
            for viewer in self.viewers:
                viewer(news)
            await asyncio.sleep(took * self.topic.rest)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), self.topic.every_seconds)

    def _render_news(self) -> Parts:
        version = self.topic.version()
        if version == self._version:
            return {}
        before, self._parts, self._version = self._parts, self.topic.render(), version
        changed = {name: part for name, part in self._parts.items() if part != before.get(name)}
        return changed | dict.fromkeys(before.keys() - self._parts.keys())

    async def _keep_listening(self, group: str) -> None:
        layer: Any = get_channel_layer()
        channel = None
        while True:
            with suppress(RedisError, OSError):
                channel = channel or await layer.new_channel()
                try:
                    await layer.group_add(group, channel)
                    while await layer.receive(channel):
                        self._changed.set()
                finally:
                    await layer.group_discard(group, channel)
            await asyncio.sleep(RETRY_SECONDS)


_feeds: dict[str, Feed] = {}


def join(topic: Topic, viewer: Viewer) -> None:
    if topic.name not in _feeds:
        _feeds[topic.name] = Feed(topic)
    _feeds[topic.name].add(viewer)


def leave(topic: Topic, viewer: Viewer) -> None:
    if feed := _feeds.get(topic.name):
        feed.viewers.discard(viewer)
        if not feed.viewers:
            _feeds.pop(topic.name).close()
