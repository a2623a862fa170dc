"""One renderer for each watched page in each web process, however many people watch it."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from channels.db import database_sync_to_async
from channels.layers import get_channel_layer
from redis import RedisError

logger = logging.getLogger(__name__)

LOOK_EVERY_SECONDS = 1  # Positions are not announced, and an announcement can be lost.
REST_PER_SECOND_RENDERING = 3  # A large page may take a quarter of the process, and no more.

Viewer = Callable[[dict[str, str]], None]
"""Takes the panels that changed, and must not block."""


@dataclass(frozen=True)
class Topic:
    group: str
    render: Callable[[], dict[str, str]]
    version: Callable[[], Any] = time.monotonic
    """While this stays the same, nothing is rendered."""


class Feed:
    def __init__(self, topic: Topic) -> None:
        self.topic = topic
        self.viewers: set[Viewer] = set()
        self._panels: dict[str, str] = {}
        self._version: Any = None
        self._changed = asyncio.Event()
        self._tasks = [
            asyncio.create_task(self._keep_rendering()),
            asyncio.create_task(self._keep_listening()),
        ]

    def add(self, viewer: Viewer) -> None:
        self.viewers.add(viewer)
        viewer(self._panels)  # Someone who reconnects may have missed any of them.

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def _keep_rendering(self) -> None:
        while True:
            self._changed.clear()
            started = time.monotonic()
            try:
                news = await database_sync_to_async(self._render_news, thread_sensitive=False)()
            except Exception:
                logger.exception("Could not render %s", self.topic.group)
                news = {}
            took = time.monotonic() - started
            for viewer in self.viewers:
                viewer(news)
            await asyncio.sleep(took * REST_PER_SECOND_RENDERING)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), LOOK_EVERY_SECONDS)

    def _render_news(self) -> dict[str, str]:
        """Only the panels that differ are sent, so the rest keep their selection and scroll position."""
        version = self.topic.version()
        if version == self._version:
            return {}
        before, self._panels, self._version = self._panels, self.topic.render(), version
        return {name: html for name, html in self._panels.items() if html != before.get(name)}

    async def _keep_listening(self) -> None:
        layer: Any = get_channel_layer()
        while True:
            with suppress(RedisError, OSError):
                channel = await layer.new_channel()
                try:
                    await layer.group_add(self.topic.group, channel)
                    while await layer.receive(channel):
                        self._changed.set()
                finally:
                    await layer.group_discard(self.topic.group, channel)
            await asyncio.sleep(LOOK_EVERY_SECONDS)


_feeds: dict[str, Feed] = {}


def join(topic: Topic, viewer: Viewer) -> None:
    if topic.group not in _feeds:
        _feeds[topic.group] = Feed(topic)
    _feeds[topic.group].add(viewer)


def leave(topic: Topic, viewer: Viewer) -> None:
    if feed := _feeds.get(topic.group):
        feed.viewers.discard(viewer)
        if not feed.viewers:
            _feeds.pop(topic.group).close()
