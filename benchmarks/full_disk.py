"""Fills a small disk under load, then frees it. Needs root: uv run python -m benchmarks.full_disk"""

import subprocess
import tempfile
import time
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.measuring import report
from tests.payloads import minutes_ago, shipment_body, trace
from tests.product import Product, wait_for

FULL_FOR_SECONDS = 30
LOADS = 20


def fill_and_free(disk: Path) -> None:
    with Product(home=disk) as product:
        product.add_administrator().start().log_in().start_session()
        with_key = {"Authorization": f"Bearer {product.post('ingest-keys/', {'name': 'gateway'})['key']}"}
        for number in range(LOADS):
            product.post("shipments/", shipment_body(f"L{number}", departed_at=minutes_ago(1).isoformat()))
        answers, acknowledged = Counter(), set()

        def post() -> bool:
            at = datetime.now(UTC)
            batch = [each for number in range(LOADS) for each in trace(f"L{number}", [5], start=at)]
            answer = product.http.post("telemetry/", json=batch, headers=with_key)
            answers["telemetry", answer.status_code, answer.json().get("detail", "")] += 1
            acknowledged.update([at] * answer.is_success)
            return answer.is_success

        with suppress(OSError), (disk / "ballast").open("wb", buffering=0) as ballast:
            while post():
                ballast.write(bytes(2**22))
        deadline = time.monotonic() + FULL_FOR_SECONDS
        while time.monotonic() < deadline:
            if not post():
                for name, answer in [
                    ("API", product.http.post("shipments/", json=shipment_body(f"N{answers.total()}"))),
                    ("page", product.http.get(product.url)),
                ]:
                    answers[name, answer.status_code, ""] += 1
        (disk / "ballast").unlink()
        wait_for(lambda: not product.failing_parts() and post(), 120)

        for number in range(LOADS):
            stored = {
                datetime.fromisoformat(each["at"])
                for each in product.get(f"shipments/L{number}/download/readings.json/")
            }
            if not acknowledged <= stored or product.get(f"shipments/L{number}/")["reading_count"] != len(stored):
                raise RuntimeError(f"L{number} has lost readings.")
        product.run("verify_audit").check_returncode()
        for (route, status, detail), count in answers.items():
            report(f"{route} answered {status}", f"{count:,} times. {detail}")
        report("Acknowledged readings, all found afterwards", f"{len(acknowledged) * LOADS:,}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["/bin/mount", "-t", "tmpfs", "-o", "size=200m", "tmpfs", folder], check=True)
        try:
            fill_and_free(Path(folder))
        finally:
            subprocess.run(["/bin/umount", folder], check=True)
