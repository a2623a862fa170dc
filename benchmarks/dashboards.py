"""From a breach to its alarm on every open home page."""

import asyncio
import time
from random import Random

import uvloop
from websockets.asyncio.client import connect

from benchmarks.measuring import report, spread
from tests.product import Product

DASHBOARDS = 1000


def time_dashboards(product: Product, key: str, trucks: list[list[dict]]) -> None:
    cookie = {"Cookie": f"sessionid={product.start_session().http.cookies['sessionid']}"}
    url, delays, dice = product.url.replace("http", "ws") + "/live/home/", [], Random(1)  # noqa: S311
    awaited: dict[int, tuple[bytes, float]] = {}

    async def watch(number: int, is_open: asyncio.Event) -> None:
        async with connect(url, additional_headers=cookie, max_size=None, proxy=None, ping_interval=None) as socket:
            while message := await socket.recv(decode=False):
                is_open.set()
                if number in awaited and awaited[number][0] in message:
                    delays.append((time.perf_counter() - awaited.pop(number)[1]) * 1000)

    async def run() -> None:
        watchers = []
        for number in range(DASHBOARDS):
            watchers.append(asyncio.create_task(watch(number, is_open := asyncio.Event())))
            await is_open.wait()
        await asyncio.sleep(5)
        for readings in trucks:
            await asyncio.sleep(dice.uniform(0.5, 1.5))
            alarm = f"Excursion: {readings[0]['device']}".encode(), time.perf_counter()
            awaited.update(dict.fromkeys(range(DASHBOARDS), alarm))
            await asyncio.to_thread(product.post, "telemetry/", readings, key=key)
            async with asyncio.timeout(30):
                while awaited:
                    await asyncio.sleep(0.01)
        for watcher in watchers:
            watcher.cancel()

    uvloop.run(run())
    report(f"Breach to its alarm on {DASHBOARDS:,} open home pages", spread(delays, 99))
