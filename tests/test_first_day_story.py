"""An empty install in a browser: the administrator's, the dispatcher's and the viewer's first day."""

import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.browser import check_accessibility
from tests.mailbox import smtp_server
from tests.payloads import WARMING, minutes_ago, shipment_body, store_body, trace
from tests.product import PASSWORD, Product, wait_for

SLOW = 60_000
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def product():
    with smtp_server() as mailbox, Product(SENTINEL_MAIL_URL=f"smtp://127.0.0.1:{mailbox.port}") as product:
        product.mailbox = mailbox
        yield product.add_administrator().start().log_in()


def fill(page, **values):
    for label, value in values.items():
        page.get_by_label(re.compile(f"^{label.replace('_', ' ')}")).first.fill(value)


def set_password(page, product):
    page.goto(re.search(r"http\S+", wait_for(lambda: product.mailbox).pop().get_content())[0])
    check_accessibility(page)
    for field in page.get_by_label("New password").all():
        field.fill(PASSWORD)
    page.get_by_role("button", name="Set password").click()


def join(page, product, role):
    person = product.post("users/", {"username": role, "email": f"{role}@example.org", "roles": [role]})
    product.post(f"users/{person['id']}/link/")
    set_password(page, product)
    product.log_in_browser(page, role)


def test_an_administrator_is_led_to_a_first_reading_and_invites_someone(product, page):
    product.log_in_browser(page)
    check_accessibility(page)
    page.get_by_role("link", name="Add a cold store").click()
    fill(page, Code="SATARA", Name="Satara Cold Store", Where="satara", Capacity="5000")
    check_accessibility(page)
    page.keyboard.press("Enter")

    page.get_by_role("link", name="Create a shipment").click()
    page.get_by_label("From").press_sequentially("Mumb")
    expect(page.locator("#places option").first).to_have_attribute("value", re.compile(r"^Mumbai \("))
    page.get_by_label("Product").select_option("Vaccine, 2 to 8 °C (example)")
    fill(page, Code="V-1", Units="100", From="Mumbai", To="London", Devices="T-1")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Several places are called that")).to_be_visible()
    check_accessibility(page)
    fill(page, To="Bengaluru")
    page.keyboard.press("Enter")

    page.get_by_role("link", name="Home").click()
    page.get_by_role("link", name="Send a first reading").click()
    page.get_by_role("button", name="Make a key").click()
    key, body = re.search(r"Bearer (\S+)' -d '(.*)'", page.locator("pre").inner_text()).groups()
    page.get_by_role("link", name="Watch V-1").click()
    product.http.post("telemetry/", content=body, headers={"Authorization": f"Bearer {key}"})
    expect(page.locator("#cargo")).to_have_text("5.0")
    page.get_by_text("Record delivery").click()
    page.get_by_role("button", name="It has been delivered").click()
    page.get_by_role("link", name="Home").click()
    expect(page.get_by_text("Three steps")).to_be_hidden()

    page.get_by_role("link", name="Staff").click()
    check_accessibility(page)
    page.get_by_role("link", name="Invite someone").click()
    fill(page, Username="newcomer", Email="newcomer@example.org")
    page.get_by_label("quality").check()
    check_accessibility(page)
    page.get_by_role("button", name="Invite").click()
    expect(page.get_by_text("It has been mailed")).to_be_visible()
    page.get_by_role("button", name="Log out").click()
    set_password(page, product)
    page.get_by_role("link", name="Forgotten your password?").click()
    fill(page, Email="newcomer@example.org")
    page.keyboard.press("Enter")
    set_password(page, product)
    product.log_in_browser(page, "newcomer")
    expect(page.get_by_role("heading", name="Needs you now")).to_be_visible()


def test_a_dispatcher_approves_a_diversion_acknowledges_it_and_draws_a_hazard(product, page):
    key, left = product.post("ingest-keys/", {"name": "gateway"})["key"], minutes_ago(70)
    product.post("warehouses/", store_body("NEAR"))
    for code in ("V-2", "V-3"):
        product.post("shipments/", shipment_body(code, departed_at=left.isoformat(), ask_first=True))
    join(page, product, "dispatcher")
    product.post("telemetry/", trace("V-2", WARMING, start=left), key=key)
    alarm = page.locator("#unanswered li", has_text="Excursion: V-2")
    alarm.get_by_text("Acknowledge").click()
    alarm.get_by_role("textbox").fill("Called the driver.")
    expect(page.locator("#requests")).to_contain_text("V-2", timeout=SLOW)

    page.locator("#urgent small").first.select_text()
    page.mouse.wheel(0, 120)
    wait_for(lambda: page.evaluate("scrollY") == 120)
    selected, top = page.evaluate("String(getSelection())"), page.locator("#urgent").bounding_box()["y"]
    product.post("telemetry/", trace("V-3", [5] * 15, start=left), key=key)
    product.post("shipments/", shipment_body("V-4", departed_at=left.isoformat()))
    expect(page.locator("#fleet")).to_contain_text("V-4")
    expect(page.locator("#counts")).to_contain_text("On the road3")
    assert (page.evaluate("String(getSelection())"), page.locator("#urgent").bounding_box()["y"]) == (selected, top)
    for number in range(5):  # Enough alarms to push it out of the list.
        product.post("shipments/", shipment_body(f"BLIND-{number}", devices=[], departed_at=left.isoformat()))
    expect(page.locator("#unanswered")).to_contain_text("BLIND-4")
    expect(alarm.get_by_role("textbox")).to_have_value("Called the driver.")
    check_accessibility(page)
    alarm.get_by_role("button", name="Save").click()
    expect(alarm).to_have_count(0)

    page.locator("#requests").get_by_role("link", name="V-2").click()
    check_accessibility(page)
    page.get_by_role("button", name="Approve").click()
    expect(page.locator("#status")).to_contain_text("Diverted to", timeout=SLOW)
    page.get_by_role("link", name="Diversion and handover").click()
    check_accessibility(page)

    page.get_by_role("link", name="Map", exact=True).click()
    expect(page.locator("#map")).to_have_attribute("data-trucks", "2")
    page.get_by_role("button", name="Draw it on the map").click()
    for x in (100, 160):
        page.locator("#map").click(position={"x": x, "y": 300})
    page.keyboard.type(MARKUP)
    check_accessibility(page)
    page.keyboard.press("Enter")
    expect(page.locator("#map")).to_have_attribute("data-hazards", "1")
    page.locator("#map").hover(position={"x": 100, "y": 300})
    expect(page.locator("#map .leaflet-tooltip", has_text=MARKUP)).to_be_visible()
    assert product.get("hazards/")["results"][0]["radius_km"] > 10


def test_a_viewer_finds_a_shipment_and_reads_times_in_their_own_zone(product, page):
    product.post("shipments/", shipment_body("OLD", departed_at="2026-06-01T00:00:00Z"))
    join(page, product, "viewer")
    page.get_by_role("link", name="viewer").click()
    page.get_by_label("Time zone").select_option("Asia/Kolkata")
    check_accessibility(page)
    page.get_by_role("button", name="Save").click()
    for name in ("Stores", "Agents", "Audit", "Shipments"):
        page.get_by_role("link", name=name, exact=True).click()
        check_accessibility(page)
    fill(page, Search="old")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Time left").click()
    assert re.search("q=old.*sort=time_left", page.url)
    page.get_by_role("link", name="OLD", exact=True).click()

    expect(page.locator("#status")).to_contain_text("left 01 Jun, 05:30")
    expect(page.locator("main form")).to_have_count(0)
    page.goto(f"{product.url}/api-reference/")
    expect(page.get_by_text("Authorize")).to_be_visible(timeout=SLOW)
    check_accessibility(page)
    page.get_by_text("telemetry", exact=True).click()
    expect(page.get_by_text("/api/v1/telemetry/traccar/").first).to_be_visible()


def test_schemathesis_finds_no_server_error_or_schema_mismatch(product, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{product.url}/api/v1/schema/?format=json"]
    options = [f"--checks={checks}", "--phases=fuzzing", "--max-examples=12", "--seed=1", "--workers=2"]
    token = product.log_in().http.headers["Authorization"]
    found = subprocess.run(
        [*command, *options, f"--header=Authorization: {token}"], cwd=tmp_path, capture_output=True, text=True
    )

    assert found.returncode == 0, found.stdout + found.stderr
    assert "passed" in found.stdout
