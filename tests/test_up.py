"""`sentinel up` with real processes, driven from outside."""

import os
import re
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.payloads import WARMING, minutes_ago, shipment_body, store_body, trace
from tests.product import PASSWORD, Product, wait_for


@pytest.fixture(scope="module")
def product():
    with Product() as product:
        product.start().add_administrator().log_in()
        product.key = product.post("ingest-keys/", {"name": "gateway"})["key"]
        product.post("warehouses/", store_body("NEAR", capacity_units=10_000))
        yield product


def start_failing(product, code):
    left = minutes_ago(70)
    product.post("shipments/", shipment_body(code, departed_at=left.isoformat()))
    return trace(code, WARMING, start=left)


def wait_until_diverted(product, code):
    assert wait_for(lambda: product.get(f"shipments/{code}/")["diverted_to"]) == "NEAR"
    wait_for(lambda: product.get(f"shipments/{code}/runs/")["results"][0]["decision"])
    assert [run["decision"] for run in product.get(f"shipments/{code}/runs/")["results"]] == ["reroute_route"]


def test_the_first_start_says_how_to_make_an_administrator(product):
    assert "createsuperuser" in product.output
    assert "Warning" not in product.output


def test_a_real_trackers_readings_rescue_a_load_on_an_open_page(product, page):
    readings = start_failing(product, "WATCHED")
    product.log_in_browser(page)
    page.get_by_role("link", name="WATCHED").first.click()
    expect(page.locator("#temperature")).to_have_text("No readings yet.")

    product.post("telemetry/", readings, key=product.key)
    expect(page.locator("#status")).to_contain_text("Diverted to NEAR store", timeout=60_000)
    expect(page.locator("#temperature canvas")).to_be_visible()

    product.processes("process web")[0].kill()
    expect(page.get_by_text("Connection lost.")).to_be_visible()
    expect(page.get_by_text("Connection lost.")).to_be_hidden(timeout=60_000)
    assert all("WebSocket" in each for each in page.problems)
    page.problems.clear()  # The browser logs the failed reconnections.
    page.get_by_text("Record arrival at the store").click()
    page.get_by_role("button", name="It has docked").click()
    expect(page.locator("#status")).to_contain_text("Docked at NEAR store")


@pytest.mark.skipif(not (shutil.which("curl") and shutil.which("jq")), reason="The quick start needs curl and jq")
def test_the_quick_starts_own_commands_end_in_a_rescue(product):
    page = (Path(__file__).parents[1] / "docs/quick-start.md").read_text()
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)[1:]).replace("http://127.0.0.1:8000", product.url)
    environment = {"NAME": "boss", "PASSWORD": PASSWORD, "PATH": os.environ["PATH"]}
    subprocess.run(["bash", "-e", "-c", script], env=environment, check=True, capture_output=True)

    assert wait_for(lambda: product.get("shipments/V-1/")["diverted_to"]) in ("SATARA", "NEAR")
    product.http.patch("warehouses/SATARA/", json={"active": False}).raise_for_status()


def test_the_same_readings_from_many_connections_are_stored_once_and_divert_once(product):
    readings = start_failing(product, "RACED")
    with ThreadPoolExecutor(8) as pool:
        receipts = list(pool.map(lambda _: product.post("telemetry/", readings, key=product.key), range(16)))

    assert sum(receipt["stored"] for receipt in receipts) == len(WARMING)
    wait_until_diverted(product, "RACED")


@pytest.mark.parametrize("path", ["telemetry/", "shipments/"])
@pytest.mark.parametrize("chunked", [False, True])
def test_an_oversized_body_is_refused(product, path, chunked):
    body = b" " * 5_000_001
    answer = product.http.post(path, content=iter([body]) if chunked else body)

    assert (answer.status_code, answer.json()) == (413, {"detail": "The body is larger than 5,000,000 bytes."})


def test_only_a_live_ingest_key_posts_readings_and_it_does_nothing_else(product):
    made = product.post("ingest-keys/", {"name": "short-lived"})
    with_key = {"Authorization": f"Bearer {made['key']}"}

    assert product.http.post("telemetry/", json=[]).status_code == 401  # A staff token.
    assert product.http.post("telemetry/", json=[], headers=with_key).status_code == 200
    assert product.http.post("telemetry/", content="{", headers=with_key).status_code == 400
    assert product.http.get("shipments/", headers=with_key).status_code == 401
    product.post(f"ingest-keys/{made['id']}/revoke/")
    wait_for(lambda: product.http.post("telemetry/", json=[], headers=with_key).status_code == 401)


@pytest.mark.parametrize("victim", ["process reroute", "valkey-server", "bin/postgres"])
def test_a_killed_process_comes_back_and_the_rescue_still_happens(product, victim):
    code = f"AFTER-{victim[-4:]}"
    readings = start_failing(product, code)
    [process] = product.processes(victim)
    process.kill()

    with_key = {"Authorization": f"Bearer {product.key}"}
    wait_for(lambda: product.http.post("telemetry/", json=readings, headers=with_key).is_success)
    wait_for(lambda: product.processes(victim) not in ([], [process]) and not product.failing_parts())
    wait_until_diverted(product, code)


def test_health_names_the_part_that_has_stopped(product):
    [worker] = product.processes("process reroute")
    worker.suspend()
    try:
        assert wait_for(product.failing_parts) == ["reroute"]
        assert product.http.get(f"{product.url}/health/").status_code == 503
    finally:
        worker.resume()
    wait_for(lambda: not product.failing_parts())


def test_other_commands_share_the_running_servers(product):
    assert "are whole" in product.run("verify_audit").stdout
    assert "already running" in product.run("up").stderr
    assert product.failing_parts() == []


def test_a_start_after_a_killed_launcher_clears_its_leftovers_and_ctrl_c_leaves_nothing(product):
    start_failing(product, "KEPT")
    product.launcher.kill()
    product.launcher.wait()
    product.start()
    assert len(product.processes("process web")) == 1
    assert product.get("shipments/KEPT/")["journey"] == "in_transit"

    product.launcher.send_signal(signal.SIGINT)
    assert product.launcher.wait(60) == 0
    assert product.processes() == []

    assert "holds real shipments" in product.run("demo").stderr
    assert product.processes() == []
