"""One renderer for each watched topic in each web process, however many people watch it."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
from channels.db import database_sync_to_async
from channels.layers import get_channel_layer
from django.db import OperationalError
from redis import RedisError

logger = logging.getLogger(__name__)

RETRY_SECONDS = 1
PARTS_PER_SECOND = 500_000
PARTS_AT_ONCE = 5000

Parts = dict[Any, Any]

_encoder = msgspec.json.Encoder(enc_hook=str.__str__)  # A rendered template is a subclass of str.


def as_text(message: Any) -> str:
    return _encoder.encode(message).decode()


@dataclass(frozen=True)
class News:
    parts: Parts
    """Those that changed, with None for one that has gone."""

    @cached_property
    def text(self) -> str:
        return as_text(self.parts)


Viewer = Callable[[News], None]
"""It must not block."""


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
        self._whole = News({})
        self._version: Any = None
        self._changed = asyncio.Event()
        self._tasks = [
            asyncio.create_task(self._keep_rendering()),
            *(asyncio.create_task(self._keep_listening(group)) for group in topic.groups),
        ]

    def add(self, viewer: Viewer) -> None:
        self.viewers.add(viewer)
        viewer(self._whole)  # Someone who reconnects may have missed any of them.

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
            await self._tell(News(news))
            await asyncio.sleep(took * self.topic.rest)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), self.topic.every_seconds)

    def _render_news(self) -> Parts:
        version = self.topic.version()
        if version == self._version:
            return {}
        before, parts = self._whole.parts, self.topic.render()
        self._whole, self._version = News(parts), version
        changed = {name: part for name, part in parts.items() if part != before.get(name)}
        return changed | dict.fromkeys(before.keys() - parts.keys())

    async def _tell(self, news: News) -> None:
        """Much news for many viewers is spread out, or a moving fleet would hold up the alarms."""
        told = 0
        for viewer in list(self.viewers) if news.parts else ():
            if told > PARTS_AT_ONCE:
                await asyncio.sleep(told / PARTS_PER_SECOND)
                told = 0
            if viewer in self.viewers:
                viewer(news)
                told += len(news.parts)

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
