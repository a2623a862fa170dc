"""Start time, and memory at rest: uv run python -m benchmarks.idle [MINUTES]"""

import sys
import time
from contextlib import suppress

import psutil

from benchmarks.measuring import report, time_ms
from tests.product import Product


def megabytes(product: Product) -> str:
    """PSS divides a shared page among its users. A sum of RSS counts it again for each."""
    family = {product.launcher.pid: psutil.Process(product.launcher.pid)}
    family |= {each.pid: each for each in family[product.launcher.pid].children(recursive=True)}
    pss = rss = 0
    for process in family.values():
        with suppress(psutil.NoSuchProcess):
            memory = process.memory_full_info()
            pss, rss = pss + memory.pss, rss + memory.rss
    return f"PSS {pss / 1e6:,.0f} MB, RSS {rss / 1e6:,.0f} MB, {len(family)} processes"


def main(minutes: int) -> None:
    with Product() as product:
        product.start().stop()
        report("A later start of `up`", f"{time_ms(product.start) / 1000:.1f} s")
        for minute in range(1, minutes + 1):
            time.sleep(60)
            report(f"After {minute} min", megabytes(product))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20)
