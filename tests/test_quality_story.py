"""From a logger's file to a signed release, in a browser, with the mail that the hold sends."""

import pypdfium2
import pytest
from playwright.sync_api import expect

from tests.browser import check_accessibility
from tests.mailbox import smtp_server
from tests.payloads import logger_export, minutes_ago, shipment_body
from tests.product import PASSWORD, Product, wait_for

SLOW = 60_000
ADD_CHANNEL = """
quality = Group.objects.get(name="quality")
User.objects.get().groups.add(quality)
Channel.objects.create(name="Mail", role=quality, url={!r})
"""


@pytest.fixture
def product(chromium):
    with Product(SENTINEL_PUBLIC_URL="https://sentinel.example.org") as product, smtp_server() as mailbox:
        product.add_administrator().start().log_in()
        product.run("shell", "-c", ADD_CHANNEL.format(mailbox.url)).check_returncode()
        product.mailbox = mailbox
        yield product


def test_an_upload_holds_the_cargo_and_a_signature_releases_it(product, page, tmp_path):
    left = minutes_ago(200)
    product.post("shipments/", shipment_body("V-1", devices=[], departed_at=left.isoformat()))
    (tmp_path / "trip.csv").write_bytes(logger_export([5] * 10 + [-2] * 14 + [4] * 16, start=left))
    product.log_in_browser(page)
    page.get_by_role("link", name="V-1").first.click()

    page.get_by_label("file").set_input_files(tmp_path / "trip.csv")
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_text("Which time zone")).to_be_visible()
    page.get_by_label("Time zone").fill("UTC")
    page.get_by_role("button", name="Update the preview").click()
    expect(page.locator("#temperature canvas")).to_be_visible()
    check_accessibility(page)
    page.get_by_role("button", name="Confirm and import").click()
    expect(page.locator("#status")).to_contain_text("On hold: do not use.", timeout=SLOW)

    [mail] = wait_for(lambda: product.mailbox)
    assert (mail["To"], mail["Subject"]) == ("boss@example.org", "Cargo on hold: V-1")
    assert "https://sentinel.example.org/shipments/V-1/" in mail.get_body(["plain"]).get_content()
    page.get_by_role("link", name="Alarms").first.click()
    check_accessibility(page)
    page.locator("tr", has_text="Excursion").get_by_label("Comment").fill("Seen.")
    page.locator("tr", has_text="Excursion").get_by_role("button", name="Acknowledge").click()

    page.get_by_role("link", name="Quality").click()
    check_accessibility(page)
    page.get_by_role("link", name="Review and sign").click()
    page.get_by_label("Meaning").select_option("release")
    page.get_by_label("Reason").fill("The shake test shows no damage.")
    page.get_by_label("Password").fill(PASSWORD)
    check_accessibility(page)
    page.get_by_role("button", name="Sign").click()
    expect(page.locator("#status")).to_contain_text("Released for use. Signed by boss")
    check_accessibility(page)

    with page.expect_download() as download:
        page.get_by_role("link", name="PDF report").click()
    download.value.save_as(tmp_path / "report.pdf")
    assert (
        "The shake test shows no damage."
        in pypdfium2.PdfDocument(tmp_path / "report.pdf")[0].get_textpage().get_text_range()
    )
