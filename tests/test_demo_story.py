"""The demo, watched in a browser as a newcomer would."""

import re

import pytest
from playwright.sync_api import expect

from tests.product import Product

SLOW = 120_000
NODES = ["sentinel", "environment", "dispatcher", "supervisor", "execution"]
WATCH_STEPS = """() => {
  window.stepCounts = new Set();
  const note = () => stepCounts.add(document.querySelectorAll("#agent [data-node]").length);
  new MutationObserver(note).observe(document.body, { childList: true, subtree: true });
}"""


@pytest.fixture
def demo(chromium):
    with Product(SENTINEL_SIM_TICK_SECONDS="1.5") as product:
        yield product.start("demo")


def test_a_truck_warms_in_the_flood_and_is_rescued_without_a_reload(demo, page):
    demo.log_in_browser(page, "dispatcher", demo.demo_password("dispatcher"))
    expect(page.locator("#fleet tbody tr")).to_have_count(4)
    expect(page.locator("#map .leaflet-tooltip")).to_have_count(4, timeout=SLOW)

    page.get_by_role("link", name="Simulation").click()
    page.get_by_role("button", name="Stop all").click()
    expect(page.locator("#simulator tr", has_text="Stopped")).to_have_count(4)
    page.get_by_role("button", name="Start all").click()
    expect(page.locator("#simulator tr", has_text="Running")).to_have_count(4)

    page.get_by_role("link", name="Home").click()
    page.locator("#fleet tr", has_text="Mumbai").get_by_role("link").click()
    status = page.locator("#status")
    expect(status).to_contain_text("In transit")
    page.evaluate(WATCH_STEPS)
    page.get_by_label("Reason for cancelling").fill("half-typed")

    expect(status).to_contain_text("At risk", timeout=SLOW)
    expect(status).to_contain_text("Diverted to Bhor Vaccine Depot", timeout=SLOW)
    assert page.locator("#agent [data-node]").evaluate_all("steps => steps.map(s => s.dataset.node)") == NODES
    assert set(page.evaluate("[...stepCounts]")) >= {1, 2, 3, 4, 5}
    expect(page.locator("#agent")).to_contain_text("Monsoon flooding")
    expect(page.locator("#map")).to_have_attribute("data-routes", "2")

    expect(status).to_contain_text("Docked at Bhor Vaccine Depot", timeout=SLOW)
    expect(page.locator("#cargo")).to_have_text(re.compile(r"^5\."), timeout=SLOW)
    expect(status).not_to_contain_text("On hold")
    expect(page.locator("#temperature canvas")).to_be_visible()
    expect(page.get_by_label("Reason for cancelling")).to_have_value("half-typed")

    page.get_by_role("link", name="Whole trail").click()
    expect(page.locator(".notice", has_text="Why it was diverted")).to_contain_text("A rule trips in about")
    expect(page.get_by_text("The chain is whole.")).to_be_visible()
