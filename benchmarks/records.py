"""Times a logger file from upload to report: uv run python -m benchmarks.records [READINGS]"""

import sys

from benchmarks.measuring import report, time_ms, time_pages
from tests.payloads import logger_export, minutes_ago, shipment_body
from tests.product import Product, wait_for

A_YEAR_OF_MINUTES = 525_600


def main(readings: int) -> None:
    with Product(SENTINEL_TIME_ZONE="Asia/Kolkata") as product:
        product.add_administrator().start().log_in()
        left, files = minutes_ago(readings + 5), "shipments/YEAR/files/"
        product.post("shipments/", shipment_body("YEAR", devices=[], departed_at=left.isoformat()))
        temps = [9.5 if minute % 20_000 < 30 else 4 + minute % 23 / 10 for minute in range(readings)]
        content = logger_export(temps, start=left, every=1)

        def import_it() -> None:
            product.post(f"{files}1/confirm/")
            wait_for(lambda: product.get(f"{files}1/")["status"] == "imported", 600)

        steps = {
            f"Upload and first preview of {readings:,} readings": lambda: product.http.post(
                files, files={"file": content}
            ).raise_for_status(),
            "Preview with the time zone answered": lambda: product.post(f"{files}1/answer/", {"time_zone": "UTC"}),
            "Confirm to imported": import_it,
            **{
                f"Download {name}": lambda name=name: product.http.get(
                    f"shipments/YEAR/download/{name}/"
                ).raise_for_status()
                for name in ("report.pdf", "readings.csv", "readings.json", "audit.csv")
            },
        }
        for name, step in steps.items():
            report(name, f"{time_ms(step) / 1000:.1f} s")
        time_pages(product, ["/shipments/YEAR/", "/shipments/YEAR/sign/", "/quality/", "/alarms/"])


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else A_YEAR_OF_MINUTES)
