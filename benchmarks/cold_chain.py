"""Times a default `sentinel up` from outside: uv run python -m benchmarks.cold_chain [SHIPMENTS]"""

import json
import sys
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import cycle

from benchmarks.measuring import flood, report, spread, time_ms, time_pages
from tests.payloads import ON_THE_ROAD, WARMING, minutes_ago, shipment_body, store_body, trace
from tests.product import Product, wait_for

SECONDS = 6
LONG_TRIP_READINGS = 100_000


def healthy_batches(devices: range, size: int) -> Iterator[bytes]:
    readings = [{"device": f"L{each}", "at": "@", "temp_c": 5.1, "ambient_c": 34, **ON_THE_ROAD} for each in devices]
    templates = [json.dumps(readings[first : first + size]).encode() for first in range(0, len(readings), size)]
    for template in cycle(templates):
        yield template.replace(b"@", datetime.now(UTC).isoformat().encode())


def build_fleet(product: Product, shipments: int) -> None:
    token, left = product.http.headers["Authorization"].split()[1], minutes_ago(20).isoformat()
    stores = (store_body(f"S{each}", 13 + each * 0.37 % 6, 73 + each * 0.53 % 5) for each in range(shipments // 2))
    flood(product, "warehouses/", token, [stores], 3600)
    loads = (shipment_body(f"L{each}", departed_at=left) for each in range(shipments))
    made, took = flood(product, "shipments/", token, [loads, loads], 3600)
    report("Creating shipments", f"{made / took:,.0f} a second")


def time_ingest(product: Product, key: str, shipments: int) -> None:
    for size, connections in [(min(500, shipments // 4), 4), (1, 32)]:
        lanes = [healthy_batches(range(lane, shipments, connections), size) for lane in range(connections)]
        requests, took = flood(product, "telemetry/", key, lanes, SECONDS)
        report(f"Batches of {size} on {connections} connections", f"{requests * size / took:,.0f} readings a second")


def failing_truck(product: Product, code: str) -> list[dict]:
    left = minutes_ago(70)
    product.post("shipments/", shipment_body(code, units=1, departed_at=left.isoformat()))
    return trace(code, WARMING, start=left)


def time_rescues(product: Product, key: str) -> None:
    def rescue(readings: list[dict], loads: int) -> None:
        product.post("telemetry/", readings, key=key)
        while product.get("shipments/?journey=rerouted")["count"] < loads:
            time.sleep(0.02 if loads <= 20 else 0.5)

    trucks = [failing_truck(product, f"F{each}") for each in range(220)]
    times = [time_ms(lambda each=each: rescue(trucks[each], each + 1)) for each in range(20)]
    report("Breach posted to diversion visible, by rules", spread(times))
    together = [reading for truck in trucks[20:] for reading in truck]
    report("200 failures in one batch, all diverted", f"{time_ms(lambda: rescue(together, 220)) / 1000:.1f} s")


def time_long_trip(product: Product, key: str) -> None:
    left = minutes_ago(LONG_TRIP_READINGS)
    product.post("shipments/", shipment_body("LONG", departed_at=left.isoformat()))
    readings = trace("LONG", [5] * LONG_TRIP_READINGS, start=left, every=1)
    late = readings.pop(5)
    for first in range(0, len(readings), 10_000):
        product.post("telemetry/", readings[first : first + 10_000], key=key)

    def correct() -> None:
        product.post("telemetry/", late, key=key)
        wait_for(lambda: product.get("shipments/LONG/")["reading_count"] == LONG_TRIP_READINGS)

    report(f"A late reading among {LONG_TRIP_READINGS:,}, until counted", f"{time_ms(correct) / 1000:.1f} s")


def main(shipments: int) -> None:
    with Product() as product:
        product.add_administrator()
        report("Starting `up` on an existing data folder", f"{time_ms(product.start) / 1000:.1f} s")
        key = product.log_in().post("ingest-keys/", {"name": "benchmark"})["key"]
        build_fleet(product, shipments)
        time_ingest(product, key, shipments)
        time_rescues(product, key)
        time_long_trip(product, key)
        pages = ["/", "/shipments/", "/shipments/F0/", "/shipments/F0/audit/", "/shipments/LONG/"]
        lists = ["/shipments/LONG/readings/", "/api/v1/shipments/", "/api/v1/runs/", "/admin/shipments/shipment/"]
        time_pages(product, pages + lists)
        report("`verify_audit`, whole command", f"{time_ms(lambda: product.run('verify_audit')) / 1000:.1f} s")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
