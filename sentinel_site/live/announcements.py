"""Tells every web process that a subject has a new audit entry, so that pages need not wait for their next look."""

import asyncio
import threading
from functools import cache
from typing import Any

from channels.layers import get_channel_layer
from django.db import transaction

from audit.models import Entry

STALE_AFTER_SECONDS = 2


def groups_for(subject: str) -> list[str]:
    """One subject's group, and that of its whole kind."""
    return list({subject.replace(":", "."), subject.partition(":")[0]})


def announce(entry: Entry, **_: Any) -> None:
    # Not waited for: a slow or missing broker must not hold up whoever wrote the entry.
    transaction.on_commit(lambda: asyncio.run_coroutine_threadsafe(_send(entry.subject), _sender_loop()), robust=True)


async def _send(subject: str) -> None:
    if layer := get_channel_layer():
        # The layer sends one at a time, so behind a broker that hangs they would pile up without end.
        async with asyncio.timeout(STALE_AFTER_SECONDS):
            for group in groups_for(subject):
                await layer.group_send(group, {"type": "changed"})


@cache
def _sender_loop() -> asyncio.AbstractEventLoop:
    """The layer keeps a connection for each event loop, so one long-lived loop means one connection."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="announcements", daemon=True).start()
    return loop
