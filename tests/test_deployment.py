"""The Compose file's commands as separate processes, each twice, on Debian's PostgreSQL and Redis, behind nginx."""

import json
import ssl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from random import Random

import httpx
import pytest
import trustme
import yaml
from prometheus_client.parser import text_string_to_metric_families
from websockets.sync.client import connect

from secops.tests.targets import listening
from tests import debian
from tests.payloads import WARMING, brute_force, minutes_ago, shipment_body, store_body, trace
from tests.product import Product, free_port, wait_for

SERVICES = yaml.safe_load((Path(__file__).parents[1] / "docker-compose.yml").read_text())["services"]
TWICE = {"web", "reroute", "housekeeping"}


def launch(stack, product, *words):
    process = subprocess.Popen([sys.executable, "-m", "sentinel_site", *words], env=product.env, cwd=product.home)
    stack.callback(process.wait)
    stack.callback(process.kill)


@pytest.fixture(scope="module")
def cluster():
    with ExitStack() as stack:
        (database, client_programs), broker = (
            stack.enter_context(debian.postgres()),
            stack.enter_context(debian.redis()),
        )
        settings = {"SENTINEL_HTTPS": "true", "SENTINEL_METRICS_TOKEN": "scrape-me", "SENTINEL_LOG_FORMAT": "json"}
        product = stack.enter_context(Product(DATABASE_URL=database, REDIS_URL=broker, **settings, **client_programs))
        product.run(*SERVICES["migrate"]["command"]).check_returncode()
        product.ports, authority = [free_port(), free_port()], trustme.CA()
        for name, service in SERVICES.items():
            for port in product.ports[: 1 + (name in TWICE)] if service.get("command", [""])[0] == "process" else ():
                launch(stack, product, *service["command"], "--host=127.0.0.1", f"--port={port}")

        product.url, product.tls = (
            stack.enter_context(debian.nginx(product.ports, authority)),
            ssl.create_default_context(),
        )
        authority.configure_trust(product.tls)
        product.http = httpx.Client(base_url=f"{product.url}/api/v1/", verify=product.tls, trust_env=False, timeout=30)
        product.add_administrator()
        for port in product.ports:
            wait_for(lambda port=port: listening(port), 120)
        wait_for(lambda: not product.failing_parts(), 120)
        yield product.log_in()


def play(product):
    """Twelve loads, a third of them failing, with every request sent twice and all at once."""
    key, left = product.post("ingest-keys/", {"name": "gateway"})["key"], minutes_ago(70)
    source = product.post("alert-sources/", {"name": "edge", "format": "crowdsec", "severity_floor": "never"})["key"]
    product.post("warehouses/", store_body("NEAR", capacity_units=400))
    requests = [("alerts/intake/", brute_force(f"203.0.113.{number}"), source) for number in range(10)]
    for number in range(12):
        product.post("shipments/", shipment_body(f"L{number}", departed_at=left.isoformat()))
        readings = trace(f"L{number}", [[5] * 15, WARMING, [5, 9, 5, None] + [5] * 11][number % 3], start=left)
        requests += [("telemetry/", readings, key), *(("telemetry/", each, key) for each in readings[:3])]
    with ThreadPoolExecutor(8) as pool:
        receipts = list(pool.map(lambda each: product.post(*each), Random(1).sample(requests * 2, len(requests) * 2)))

    wait_for(lambda: product.get("shipments/?journey=rerouted")["count"] >= 4)
    wait_for(lambda: all(run["ended_at"] for run in product.get("runs/")["results"]))
    compared = [
        "code",
        "journey",
        "condition",
        "diverted_to",
        "reading_count",
        "minutes_above",
        "minutes_unknown",
        "mkt_c",
    ]
    return {
        "acknowledged": [sum(each.get(name, 0) for each in receipts) for name in ("stored", "created")],
        "shipments": [[each[name] for name in compared] for each in product.get("shipments/")["results"]],
        "diversions": product.get("audit/?action=shipment.rerouted")["count"],
        "alerts": sorted((each["entities"][0]["value"], each["events"]) for each in product.get("alerts/")["results"]),
        "chains": product.run("verify_audit").returncode,
    }


def test_two_of_each_process_give_the_same_results_as_one(cluster):
    with Product() as single:
        alone = play(single.add_administrator().start().log_in())

    assert play(cluster) == alone
    assert (alone["acknowledged"], alone["diversions"], alone["chains"]) == ([176, 10], 4, 0)


def test_a_login_and_a_socket_pass_through_the_proxy(cluster):
    cookie = {"Cookie": f"sessionid={cluster.start_session().http.cookies['sessionid']}"}
    assert "max-age=31536000" in cluster.http.get(cluster.url).headers["Strict-Transport-Security"]

    url = cluster.url.replace("https", "wss") + "/live/home/"
    with connect(url, ssl=cluster.tls, origin=cluster.url, additional_headers=cookie, proxy=None) as socket:
        cluster.post("shipments/", shipment_body("THROUGH"))
        wait_for(lambda: "THROUGH" in json.loads(socket.recv(30)).get("fleet", ""))


def test_the_deployment_checks_are_clean(cluster):
    assert "no issues (0 silenced)" in cluster.run("check", "--deploy").stdout
    assert cluster.run(*SERVICES["beat"]["healthcheck"]["test"][2:]).returncode == 0


def test_metrics_need_their_token_and_add_up_over_the_web_processes(cluster):
    def scrape(port, token="scrape-me"):
        return httpx.get(
            f"http://127.0.0.1:{port}/metrics", headers={"Authorization": f"Bearer {token}"}, trust_env=False
        )

    def values(name, **labels):
        families = [each for port in cluster.ports for each in text_string_to_metric_families(scrape(port).text)]
        return [
            each.value for family in families for each in family.samples if (each.name, each.labels) == (name, labels)
        ]

    before, left = sum(values("sentinel_readings_total", outcome="stored")), minutes_ago(70)
    cluster.post("shipments/", shipment_body("COUNTED", departed_at=left.isoformat()))
    cluster.post(
        "telemetry/", trace("COUNTED", [5] * 7, start=left), key=cluster.post("ingest-keys/", {"name": "k"})["key"]
    )

    assert sum(values("sentinel_readings_total", outcome="stored")) == before + 7
    assert values("sentinel_queue_age_seconds", queue="remediation") == [0, 0]
    assert scrape(cluster.ports[0], "guess").status_code == 404


def test_a_backup_of_an_external_database_restores_into_an_embedded_one(cluster, tmp_path):
    cluster.post("shipments/", shipment_body("MOVED"))
    assert cluster.run("backup", str(tmp_path / "dump")).returncode == 0

    with Product() as elsewhere:
        assert "are whole" in elsewhere.run("restore", str(tmp_path / "dump")).stdout
