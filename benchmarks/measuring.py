"""What the benchmarks share: a load generator and a way to report."""

import asyncio
import json
import re
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle
from typing import Any

from tests.product import Product


def report(name: str, figure: str) -> None:
    print(f"{name:<58} {figure}", flush=True)


def percentile(values: list[float], rank: int) -> float:
    return statistics.quantiles(values, n=100, method="inclusive")[rank - 1]


def spread(milliseconds: list[float], rank: int = 95) -> str:
    return f"median {statistics.median(milliseconds):.0f} ms, p{rank} {percentile(milliseconds, rank):.0f} ms"


def time_ms(call: Callable[[], Any]) -> float:
    started = time.perf_counter()
    call()
    return (time.perf_counter() - started) * 1000


def time_pages(product: Product, paths: list[str]) -> None:
    http = product.start_session().http
    for path in paths:
        times = [time_ms(lambda path=path: http.get(product.url + path).raise_for_status()) for _ in range(21)]
        report(f"GET {path}", spread(times[1:]))


def flood(
    product: Product, path: str, keys: Sequence[str], lanes: list[Iterator[Any]], seconds: float
) -> tuple[int, float]:
    """Keep one request in flight for each lane. The keys take turns. Returns how many succeeded, and in how long."""
    started, next_key = time.perf_counter(), cycle(keys).__next__

    async def drive(bodies: Iterator[Any]) -> int:
        reader, writer = await asyncio.open_connection("127.0.0.1", product.port)
        done = 0
        for content in bodies:
            body = content if isinstance(content, bytes) else json.dumps(content).encode()
            head = f"POST /api/v1/{path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {next_key()}\r\n"
            writer.write(f"{head}Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)
            answer = await reader.readuntil(b"\r\n\r\n")
            answer += await reader.readexactly(int(re.findall(rb"(?i)content-length: (\d+)", answer)[0]))
            if not answer.startswith(b"HTTP/1.1 2"):
                raise RuntimeError(answer[:1000])
            done += 1
            if time.perf_counter() - started > seconds:
                break
        writer.close()
        return done

    async def drive_all() -> int:
        return sum(await asyncio.gather(*map(drive, lanes)))

    return asyncio.run(drive_all()), time.perf_counter() - started
