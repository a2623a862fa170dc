"""The sockets: one behind each page, and the JSON feed for programs."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qs

from channels.consumer import get_handler_name
from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer
from django.db import DatabaseError
from django.urls import path, re_path
from django.utils import timezone

from sentinel_site.live import callers, feeds, stream, topics
from sentinel_site.live.feeds import News, Topic

POLICY_VIOLATION = 1008
TRY_AGAIN_LATER = 1013
HEARTBEAT_SECONDS = 30
MOST_UNSENT_NEWS = 20
MOST_UNSENT_PARTS = 200_000


class LiveConsumer(AsyncWebsocketConsumer):
    """Sends some topics for as long as the caller may see just those."""

    channel_layer_alias = ""  # Each feed subscribes once for all of its viewers.

    def topics_for(self, user: Any) -> list[Topic] | None:
        raise NotImplementedError

    def messages(self, news: News) -> Iterable[str]:
        raise NotImplementedError

    async def dispatch(self, message: Any) -> None:
        # The stock one hops to a thread for each message, to tidy database connections that are never opened here.
        await getattr(self, get_handler_name(message))(message)

    async def connect(self) -> None:
        self._topics: list[Topic] = []
        self._tasks: list[asyncio.Task[None]] = []
        # Accepted first: a refused handshake would reach a browser without its code.
        await self.accept(callers.BEARER if callers.BEARER in self.scope["subprotocols"] else None)
        try:
            allowed = await self._allowed_topics()
        except DatabaseError:
            await self.close(TRY_AGAIN_LATER)
            return
        if allowed is None:
            await self.close(POLICY_VIOLATION)
            return
        self._topics, self._has_news = allowed, asyncio.Event()
        self._unsent: deque[News] = deque()
        self._is_too_slow = False
        self._tasks = [asyncio.create_task(self._keep_sending()), asyncio.create_task(self._keep_checking())]
        self._offer(_heartbeat())
        for topic in allowed:
            feeds.join(topic, self._offer)

    async def disconnect(self, code: int) -> None:
        self._leave_topics()
        for task in self._tasks:
            task.cancel()

    def _offer(self, news: News) -> None:
        """A slow reader holds up nobody else: once far behind, it skips to each part's newest version."""
        if self._is_too_slow or not news.parts:
            return
        self._unsent.append(news)
        self._has_news.set()
        if len(self._unsent) > MOST_UNSENT_NEWS:
            merged = {name: part for each in self._unsent for name, part in each.parts.items()}
            self._unsent, self._is_too_slow = deque([News(merged)]), len(merged) > MOST_UNSENT_PARTS

    async def _keep_sending(self) -> None:
        with suppress(OSError, RuntimeError):  # The socket has closed.
            while not self._is_too_slow:
                if self._unsent:
                    for message in self.messages(self._unsent.popleft()):
                        await self.send(message)
                else:
                    self._has_news.clear()
                    await self._has_news.wait()
            await self.close(TRY_AGAIN_LATER)

    async def _keep_checking(self) -> None:
        while True:
            await asyncio.sleep(HEARTBEAT_SECONDS)
            # No heartbeat without the database, so that a page says when what it shows may be stale.
            with suppress(DatabaseError):
                allowed = await self._allowed_topics()
                if allowed is None or [each.name for each in allowed] != [each.name for each in self._topics]:
                    self._leave_topics()  # At once: a caller need not answer the close.
                    await self.close(POLICY_VIOLATION)
                    return
                self._offer(_heartbeat())

    def _leave_topics(self) -> None:
        while self._topics:
            feeds.leave(self._topics.pop(), self._offer)

    @database_sync_to_async
    def _allowed_topics(self) -> list[Topic] | None:
        """Read afresh each time, so that a logout, a revoked token or a disabled account ends the feed."""
        user = callers.identify(self.scope)
        return self.topics_for(user) if user else None


def _heartbeat() -> News:
    return News({"heartbeat": {"type": "heartbeat", "at": timezone.now()}})


class PageConsumer(LiveConsumer):
    """Each message is one object that holds the parts which changed."""

    def __init__(self, page: Callable[..., list[Topic] | None]) -> None:
        super().__init__()
        self.page = page

    def topics_for(self, user: Any) -> list[Topic] | None:
        its_own = self.page(user, **self.scope["url_route"]["kwargs"])
        return None if its_own is None else [topics.alarms(user), *its_own]

    def messages(self, news: News) -> Iterable[str]:
        return [news.text]


class FeedConsumer(LiveConsumer):
    """One message for each event and each change of a load's state."""

    def topics_for(self, user: Any) -> list[Topic] | None:
        self.codes = set(parse_qs(self.scope["query_string"].decode("latin-1")).get("shipment", ()))
        return stream.topics_for(user) or None

    def messages(self, news: News) -> Iterable[str]:
        for each in filter(None, news.parts.values()):
            if not self.codes or each["type"] == "heartbeat" or each["shipment"] in self.codes:
                yield feeds.as_text(each)


socket_urls: list[Any] = [
    *(path(f"live/{route}/", PageConsumer.as_asgi(page=page)) for route, page in topics.PAGES.items()),  # type: ignore[arg-type]
    path("api/v1/feed/", FeedConsumer.as_asgi()),  # type: ignore[arg-type]
    re_path("", PageConsumer.as_asgi(page=lambda user: None)),  # type: ignore[arg-type]
]
