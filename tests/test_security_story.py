"""The demo's investigation, watched in a browser, with everything restarted during the pause."""

import pytest
from playwright.sync_api import expect

from tests.browser import check_accessibility
from tests.product import Product

SLOW = 90_000
WATCH_OBSERVATIONS = """() => {
  window.counts = new Set();
  const note = () => counts.add(document.querySelectorAll(".observation").length);
  new MutationObserver(note).observe(document.body, { childList: true, subtree: true });
}"""


@pytest.fixture
def demo(chromium):
    with Product() as product:
        yield product.start("demo")


def test_an_alert_is_investigated_rejected_approved_across_a_restart_and_undone(demo, page):
    def host_state():
        return page.request.get(f"{demo.url}/demo-console/api/host/fin-ws-042/").json()

    def become(role):
        page.get_by_role("button", name="Log out").click()
        demo.log_in_browser(page, role, demo.demo_password(role))

    def investigate():
        page.get_by_role("link", name="Security").click()
        expect(page.get_by_label("What to investigate")).to_have_value("Triage alert #1407")
        page.get_by_role("button", name="Run investigation").click()
        page.wait_for_url("**/alerts/1407/")
        page.evaluate(WATCH_OBSERVATIONS)
        expect(card).to_contain_text("Waiting for approval", timeout=SLOW)

    card = page.locator("#proposal")
    demo.log_in_browser(page, "analyst", demo.demo_password("analyst"))
    investigate()
    assert len(page.evaluate("[...counts]")) >= 3
    expect(card).to_contain_text("Quarantine host fin-ws-042")
    expect(page.locator("#report")).to_contain_text("Options considered")
    expect(page.get_by_alt_text("Screenshot for E3")).to_be_visible()
    check_accessibility(page)
    expect(page.get_by_role("button", name="Approve")).to_be_hidden()
    become("approver")
    page.locator("#approvals").get_by_role("link", name="Quarantine host fin-ws-042").click()
    page.get_by_label("Reason for the decision").press("Enter")
    page.get_by_role("button", name="Reject").click()
    expect(page.locator("#progress")).to_contain_text("rejected, so nothing was changed", timeout=SLOW)
    assert host_state()["writes"] == 0

    become("analyst")
    investigate()
    become("approver")
    page.locator("#approvals").get_by_role("link", name="Quarantine host fin-ws-042").click()
    page.get_by_label("Reason for the decision").fill("Typed before the restart.")
    demo.stop()
    expect(page.get_by_text("Connection lost.")).to_be_visible()
    demo.start("demo")
    expect(page.get_by_text("Connection lost.")).to_be_hidden(timeout=SLOW)
    page.problems[:] = [each for each in page.problems if "WebSocket connection" not in each]
    expect(page.get_by_label("Reason for the decision")).to_have_value("Typed before the restart.")
    page.get_by_role("button", name="Approve").click()
    expect(page.locator("#progress")).to_contain_text("Verified: quarantine host fin-ws-042", timeout=SLOW)
    expect(page.locator("#progress")).to_contain_text("0 in, 0 out")
    page.goto(f"{demo.url}/demo-console/")
    expect(page.locator("tr", has_text="Finance workstation")).to_contain_text("Quarantined")

    page.goto(f"{demo.url}/containments/")
    check_accessibility(page)
    page.get_by_label("Reason for undoing").fill("Reimaged.")
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_text("Nothing that Sentinel did is in force.")).to_be_visible(timeout=SLOW)
    assert (host_state()["contained_by"], host_state()["writes"]) == ("", 2)

    become("analyst")
    page.get_by_role("link", name="Security").click()
    page.get_by_role("button", name="Reset demo").click()
    expect(page.locator("#alerts tr", has_text="#1407")).to_contain_text("Not investigated")
    assert host_state()["writes"] == 0
