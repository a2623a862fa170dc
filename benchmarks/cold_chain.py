"""Times recounts, alarms and rescues on a folder from `fleet_data`: uv run python -m benchmarks.cold_chain FOLDER"""

import secrets
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import cycle
from pathlib import Path

from benchmarks.dashboards import time_dashboards
from benchmarks.measuring import report, spread, time_ms
from tests.payloads import ON_THE_ROAD, WARMING, minutes_ago, shipment_body, trace
from tests.product import Product, wait_for

SECONDS = 6
DEVICES = 2000
RESCUES = 100
AT_ONCE = 200
LONG_TRIP_READINGS = 100_000
LATE_READINGS = 12
RUN = secrets.token_hex(2)  # So that a folder can be used again.


def healthy_batches(fleet: list[dict], size: int) -> Iterator[bytes]:
    """Each truck moves about ten metres between its readings, so that every open map is told of it."""
    readings = [
        '{{"device":"{}","at":"@","temp_c":5.1,"ambient_c":34,"lat":{lat:.2f}#,"lng":{lng}}}'.format(
            each["code"], **each["position"]
        )
        for each in fleet
    ]
    templates = [f"[{','.join(readings[first : first + size])}]".encode() for first in range(0, len(readings), size)]
    for step in cycle(range(100)):
        for template in templates:
            yield template.replace(b"@", datetime.now(UTC).isoformat().encode()).replace(b"#", b"%02d" % step)


def healthy_fleet(product: Product) -> list[dict]:
    pages = (product.get(f"shipments/?condition=ok&page={page}") for page in range(1, DEVICES // 100 + 1))
    return [each for page in pages for each in page["results"]]


@contextmanager
def steady_load(product: Product, key: str, fleet: list[dict]) -> Iterator[list[float]]:
    """1,000 readings a second, in batches of 50. Gives the time that each took."""
    times, stopping = [], threading.Event()

    def keep_posting() -> None:
        started, headers = time.monotonic(), {"Authorization": f"Bearer {key}"}
        for number, body in enumerate(healthy_batches(fleet, 50), 1):
            times.append(
                time_ms(
                    lambda body=body: product.http.post("telemetry/", content=body, headers=headers).raise_for_status()
                )
            )
            if stopping.wait(started + number / 20 - time.monotonic()):
                return

    poster = threading.Thread(target=keep_posting)
    poster.start()
    yield times
    stopping.set()
    poster.join()


def new_truck(product: Product, code: str, temps: list[float]) -> list[dict]:
    left = minutes_ago(70)
    product.post("shipments/", shipment_body(code, units=1, departed_at=left.isoformat()))
    return trace(code, temps, start=left)


def time_rescues(product: Product, key: str) -> None:
    def rescue(readings: list[dict]) -> None:
        product.post("telemetry/", readings, key=key)
        while not product.get(f"shipments/{readings[0]['device']}/")["diverted_to"]:
            time.sleep(0.02)

    def rescue_all(readings: list[dict]) -> None:
        product.post("telemetry/", readings, key=key)
        while product.get(f"shipments/?q={RUN}-M&journey=in_transit")["count"]:
            time.sleep(1)

    trucks = [new_truck(product, f"{RUN}-F{each}", WARMING) for each in range(RESCUES)]
    report(
        "Breach to committed diversion, by rules",
        spread([time_ms(lambda each=each: rescue(each)) for each in trucks], 99),
    )
    together = [reading for each in range(AT_ONCE) for reading in new_truck(product, f"{RUN}-M{each}", WARMING)]
    report(f"{AT_ONCE} failures in one batch, all diverted", f"{time_ms(lambda: rescue_all(together)) / 1000:.1f} s")


def time_late_reading(product: Product, key: str, fleet: list[dict]) -> None:
    code, left = f"{RUN}-LONG", minutes_ago(LONG_TRIP_READINGS)
    product.post("shipments/", shipment_body(code, departed_at=left.isoformat()))
    readings = trace(code, [5] * LONG_TRIP_READINGS, start=left, every=1)
    late = [readings.pop(index) for index in range(5, 200 * LATE_READINGS, 100)]
    for first in range(0, len(readings), 10_000):
        product.post("telemetry/", readings[first : first + 10_000], key=key)

    def correct(reading: dict) -> None:
        before = product.get(f"shipments/{code}/")["minutes_above"]
        product.post("telemetry/", reading | {"temp_c": 9}, key=key)
        wait_for(lambda: product.get(f"shipments/{code}/")["minutes_above"] > before)

    its_own = {"code": code, "position": ON_THE_ROAD}
    for name, reporting in [("without", fleet[:50]), ("with", [*fleet[:49], its_own])]:
        with steady_load(product, key, reporting) as usual:
            time.sleep(2 * SECONDS)
        with steady_load(product, key, reporting) as meanwhile:
            times = [time_ms(lambda: correct(late.pop())) for _ in range(LATE_READINGS)]
        report(f"A late reading among {LONG_TRIP_READINGS:,}, until counted", spread(times))
        report(f"Batches {name} its tracker: before; meanwhile", f"{spread(usual, 99)}; {spread(meanwhile, 99)}")


def main(folder: Path, parts: list[str]) -> None:
    with Product(home=folder) as product:
        report("Starting `up`", f"{time_ms(product.start) / 1000:.1f} s")
        key = product.log_in().post("ingest-keys/", {"name": "benchmark"})["key"]
        fleet = healthy_fleet(product)
        if "late" in parts:
            time_late_reading(product, key, fleet)
        with steady_load(product, key, fleet):
            if "dashboards" in parts:
                time_dashboards(
                    product, key, [new_truck(product, f"{RUN}-D{each:02}", [5] * 14 + [9]) for each in range(30)]
                )
            if "rescues" in parts:
                time_rescues(product, key)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:] or ["late", "dashboards", "rescues"])
