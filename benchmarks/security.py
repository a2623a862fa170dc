"""Times the security half from outside: uv run python -m benchmarks.security [ALERTS]"""

import sys
from itertools import count

from benchmarks.measuring import flood, report, spread, time_ms
from tests.product import Product, wait_for

STORM = 10_000
SECONDS = 6


def event(number: int) -> dict:
    fields = {"user.name": f"user-{number % 500}", "proc.cmdline": "sh -c id"}
    return {"rule": "Shell in container", "priority": "Error", "hostname": f"host-{number}", "output_fields": fields}


def time_intake(product: Product, alerts: int) -> None:
    key, numbers = product.post("alert-sources/", {"name": "load", "format": "falco"})["key"], count()
    storms = ([event(next(numbers)) for _ in range(STORM)] for _ in range(max(1, alerts // STORM)))
    requests, took = flood(product, "alerts/intake/", [key], [storms], 3600)
    report(f"New alerts, {STORM:,} to a request", f"{requests * STORM / took:,.0f} a second")
    repeats = (event(number % 1000) for number in count())
    requests, took = flood(product, "alerts/intake/", [key], [repeats] * 32, SECONDS)
    report("Repeats of known alerts, one to a request, on 32 connections", f"{requests / took:,.0f} a second")
    requests, took = flood(product, "alerts/intake/", [key], [map(event, numbers) for _ in range(32)], SECONDS)
    report("New alerts, one to a request, on 32 connections", f"{requests / took:,.0f} a second")


def time_investigations(product: Product) -> None:
    investigating, acting = [], []
    for _ in range(8):
        product.run("shell", "-c", "from secops.demo_console import seed; seed.reset(actor='benchmark')")
        pending: list[dict] = []

        def investigate(pending: list[dict] = pending) -> None:
            run = product.post("investigations/", {"prompt": "Triage alert #1407"})["id"]
            pending += wait_for(lambda: product.get(f"approvals/?run={run}")["results"])

        def approve(pending: list[dict] = pending) -> None:
            approval = pending[0]
            product.post(f"approvals/{approval['id']}/decision/", {"decision": "approve", "digest": approval["digest"]})
            wait_for(lambda: product.get(f"actions/?run={approval['run']}&status=verified")["results"])

        investigating.append(time_ms(investigate))
        acting.append(time_ms(approve))
    report("Demo alert to proposal, by rules, three pages in Chromium", spread(investigating))
    report("Approval to verified action", spread(acting))


def main(alerts: int) -> None:
    with Product() as product:
        time_investigations(product.add_administrator().start("demo").log_in())
    with Product() as product:
        time_intake(product.add_administrator().start().log_in(), alerts)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else STORM)
