"""Times every page, admin list and API list on a folder from `fleet_data`: uv run python -m benchmarks.pages FOLDER"""

import re
import sys
from pathlib import Path

from benchmarks.measuring import percentile, report, spread, time_ms
from tests.product import Product

GOAL_MS = 200
PAGES = """
    / /map/ /shipments/ /shipments/?page=200 /shipments/?q=town+12 /shipments/?sort=time_left /shipments/?sort=-code
    /shipments/?condition=on_hold /shipments/L7/ /shipments/L7/audit/ /shipments/L7/readings/ /shipments/L7/handover/
    /shipments/L7/sign/ /new-shipment/ /places/?q=to /stores/ /stores/?sort=free /stores/S7/ /quality/ /simulation/
    /security/ /security/alerts/ /security/alerts/?page=2000 /security/alerts/?q=user-7 /security/alerts/?q=nothing
    /security/alerts/?sort=-last_seen /security/alerts/7/ /security/alerts/7/audit/ /containments/ /alarms/ /runs/
    /audit/ /audit/?q=nothing /audit/?kind=shipment /audit/?actor=benchmark /audit/?page=2000 /staff/ /account/
    /admin/shipments/shipment/7/change/ /admin/secops/alert/?q=nothing /admin/secops/delivery/7/change/
    /api/v1/shipments/?page=100 /api/v1/shipments/?q=town+12&sort=time_left /api/v1/alerts/?page=1000
"""


def every_list(product: Product) -> list[str]:
    in_admin = set(re.findall(r'href="(/admin/\w+/\w+/)"', product.http.get(f"{product.url}/admin/").text))
    documented = product.get("schema/?format=json")["paths"]
    in_api = [
        path.replace("shipments/{code}", "shipments/L7") for path, methods in documented.items() if "get" in methods
    ]
    return [
        *sorted(in_admin),
        *(f"{path}?q=to" if "places" in path else path for path in in_api if "{" not in path and "schema" not in path),
    ]


def main(folder: Path, only: list[str]) -> None:
    with Product(home=folder) as product:
        product.start().log_in().start_session()
        timings = {}
        for path in only or [*PAGES.split(), *every_list(product)]:
            times = [
                time_ms(lambda path=path: product.http.get(product.url + path).raise_for_status()) for _ in range(21)
            ]
            timings[path] = times[1:]
    for path, times in sorted(timings.items(), key=lambda each: percentile(each[1], 95)):
        report(path, spread(times))
    slow = [path for path, times in timings.items() if percentile(times, 95) >= GOAL_MS]
    report(f"Of {len(timings)}, with a p95 of {GOAL_MS} ms or more", " ".join(slow) or "none")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
