import pytest
from playwright.sync_api import expect

from tests.faults import FAULTS, Trial
from tests.payloads import WARMING, minutes_ago, shipment_body, trace
from tests.product import wait_for


@pytest.fixture(scope="module")
def trial():
    with Trial() as trial:
        yield trial


def test_one_fault_of_each_kind_loses_nothing_and_an_open_page_recovers(trial, page):
    trial.product.log_in_browser(page)
    trial.run(faults=len(FAULTS), seed=1)
    covered = trial.check()
    assert covered["actions"]
    assert min(covered["acknowledged readings"], covered["failing trucks"]) > 0

    trial.product.post("shipments/", shipment_body("AFTERWARDS"))
    expect(page.locator("#events")).to_contain_text("AFTERWARDS", timeout=60_000)
    expect(page.get_by_text("Connection lost.")).to_be_hidden(timeout=60_000)
    page.problems[:] = [each for each in page.problems if "WebSocket connection" not in each]


def test_ingest_and_the_api_work_while_the_broker_hangs(trial):
    product, left = trial.product, minutes_ago(70)
    [broker] = product.processes("valkey-server")
    broker.suspend()
    try:
        product.log_in().post("shipments/", shipment_body("MEANWHILE", departed_at=left.isoformat()))
        assert product.post("telemetry/", trace("MEANWHILE", WARMING, start=left), key=trial.key)["stored"] == len(
            WARMING
        )
        assert product.get("shipments/MEANWHILE/")["condition"] == "at_risk"
        assert "broker" in product.failing_parts()
    finally:
        broker.resume()
    assert wait_for(lambda: product.get("shipments/MEANWHILE/")["diverted_to"], 120) == "NEAR"
