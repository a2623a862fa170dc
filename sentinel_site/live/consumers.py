"""The sockets behind live pages."""

import asyncio
from contextlib import suppress
from functools import partial
from importlib import import_module
from types import SimpleNamespace
from typing import Any

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.contrib import auth
from django.db import DatabaseError
from django.urls import path

from secops import panels as security_panels
from secops.models import Alert
from sentinel_site.live import feeds
from sentinel_site.live.feeds import Topic
from shipments import panels
from shipments.models import Shipment

POLICY_VIOLATION = 1008
RECHECK_ACCESS_SECONDS = 30


class PageConsumer(AsyncWebsocketConsumer):
    """Sends a topic's panels for as long as the session may see them."""

    channel_layer_alias = ""  # The feed subscribes once for all of its viewers.
    permission: str
    topic: Topic | None = None

    def find_topic(self, **route: Any) -> Topic | None:
        raise NotImplementedError

    async def connect(self) -> None:
        await self.accept()  # A refusal before this would reach the browser without its code.
        if await self._has_access():
            self.topic = await database_sync_to_async(self.find_topic)(**self.scope["url_route"]["kwargs"])
        if self.topic is None:
            await self.close(POLICY_VIOLATION)
            return
        self._unsent: dict[str, str] = {}
        self._has_news = asyncio.Event()
        self._tasks = [asyncio.create_task(self._keep_sending()), asyncio.create_task(self._keep_checking())]
        feeds.join(self.topic, self._offer)

    async def disconnect(self, code: int) -> None:
        if self.topic:
            feeds.leave(self.topic, self._offer)
            for task in self._tasks:
                task.cancel()

    def _offer(self, news: dict[str, str]) -> None:
        """A slow browser holds up nobody else: it just skips to each panel's newest version."""
        if news:
            self._unsent.update(news)
            self._has_news.set()

    async def _keep_sending(self) -> None:
        with suppress(OSError, RuntimeError):  # The socket has closed.
            while await self._has_news.wait():
                self._has_news.clear()
                news, self._unsent = self._unsent, {}
                await self.send("".join(news.values()))

    async def _keep_checking(self) -> None:
        while True:
            await asyncio.sleep(RECHECK_ACCESS_SECONDS)
            with suppress(DatabaseError):
                if not await self._has_access():
                    await self.close(POLICY_VIOLATION)
                    return

    @database_sync_to_async
    def _has_access(self) -> bool:
        """Read afresh each time, so that a logout or a disabled account ends the feed."""
        session = import_module(settings.SESSION_ENGINE).SessionStore(
            self.scope["cookies"].get(settings.SESSION_COOKIE_NAME)
        )
        return auth.get_user(SimpleNamespace(session=session)).has_perm(self.permission)  # type: ignore[arg-type]


class FleetConsumer(PageConsumer):
    permission = "shipments.view_shipment"

    def find_topic(self, **route: Any) -> Topic:
        return Topic("shipment", panels.of_fleet)


class ShipmentConsumer(PageConsumer):
    permission = "shipments.view_shipment"

    def find_topic(self, **route: Any) -> Topic | None:
        pk = route["pk"]
        if not Shipment.objects.filter(pk=pk).exists():
            return None
        return Topic(f"shipment.{pk}", partial(panels.of_shipment, pk), partial(panels.shipment_version, pk))


class SecurityConsumer(PageConsumer):
    permission = "secops.view_alert"

    def find_topic(self, **route: Any) -> Topic:
        return Topic("alert", security_panels.of_desk)


class ContainmentsConsumer(SecurityConsumer):
    def find_topic(self, **route: Any) -> Topic:
        return Topic("containments", security_panels.of_containments)


class AlertConsumer(PageConsumer):
    permission = "secops.view_alert"

    def find_topic(self, **route: Any) -> Topic | None:
        pk = route["pk"]
        return (
            Topic(f"alert.{pk}", partial(security_panels.of_alert, pk))
            if Alert.objects.filter(pk=pk).exists()
            else None
        )


socket_urls: list[Any] = [
    path("live/security/", SecurityConsumer.as_asgi()),  # type: ignore[arg-type]
    path("live/containments/", ContainmentsConsumer.as_asgi()),  # type: ignore[arg-type]
    path("live/alerts/<int:pk>/", AlertConsumer.as_asgi()),  # type: ignore[arg-type]
    path("live/fleet/", FleetConsumer.as_asgi()),  # type: ignore[arg-type]
    path("live/shipments/<int:pk>/", ShipmentConsumer.as_asgi()),  # type: ignore[arg-type]
]
