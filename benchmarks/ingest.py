"""Times readings of many shapes on a folder from `fleet_data`: uv run python -m benchmarks.ingest FOLDER"""

import json
import sys
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import count, cycle
from pathlib import Path

from benchmarks.cold_chain import SECONDS, healthy_batches, healthy_fleet
from benchmarks.measuring import flood, report
from tests.product import Product, wait_for

WARM_UP_SECONDS = 2
TROUBLED = 100


def reading(load: dict, temp_c: float = 5.1, at: datetime | None = None) -> dict:
    return {"device": load["code"], "at": (at or datetime.now(UTC)).isoformat(), "temp_c": temp_c, **load["position"]}


def from_traccar(loads: list[dict]) -> dict:
    [load] = loads
    place = {"latitude": load["position"]["lat"], "longitude": load["position"]["lng"], "valid": True}
    position = {"deviceTime": datetime.now(UTC).isoformat(), "attributes": {"temp1": 5.1}, **place}
    return {"device": {"uniqueId": load["code"]}, "position": position}


def bodies(write: Callable[[list[dict]], object]) -> Callable[[list[dict], int], Iterator[bytes]]:
    def of(loads: list[dict], size: int) -> Iterator[bytes]:
        for first in cycle(range(0, len(loads), size)):
            yield json.dumps(write(loads[first : first + size])).encode()

    return of


def main(folder: Path) -> None:
    with Product(home=folder) as product:
        key = product.start().log_in().post("ingest-keys/", {"name": "benchmark"})["key"]
        fleet, started = healthy_fleet(product), datetime.now(UTC)

        def time(
            name: str, size: int, connections: int, make=healthy_batches, *, path="telemetry/", keys=(key,)
        ) -> None:
            lanes = [make(fleet[lane::connections], size) for lane in range(connections)]
            flood(product, path, keys, lanes, WARM_UP_SECONDS)
            requests, took = flood(product, path, keys, lanes, SECONDS)
            report(f"{name}, {size} to a request, {connections} connections", f"{requests * size / took:,.0f} a second")

        for size, connections in [(500, 4), (10, 20), (1, 32), (1, 500), (1, 1)]:
            time("Healthy", size, connections)
        own_keys = [product.post("ingest-keys/", {"name": each["code"]})["key"] for each in fleet]
        time("A key for each device", 1, 32, keys=own_keys)
        time("From Traccar", 1, 32, bodies(from_traccar), path="telemetry/traccar/")
        time("Sent twice", 500, 4, bodies(lambda loads: [reading(each, at=started) for each in loads]))
        late = (started - timedelta(milliseconds=each) for each in count(1))
        time("Late", 1, 32, bodies(lambda loads: [reading(each, at=next(late)) for each in loads]))

        warm = {each["code"] for each in fleet[:TROUBLED]}
        mixed = bodies(lambda loads: [reading(each, 8.3 if each["code"] in warm else 5.1) for each in loads])
        product.post("telemetry/", json.loads(next(mixed(fleet, len(fleet)))), key=key)
        wait_for(lambda: not any(product.get(f"runs/?status={each}")["count"] for each in ("queued", "running")), 300)
        time("One load in 20 out of its band", 500, 4, mixed)
        time("One load in 20 out of its band", 1, 32, mixed)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
