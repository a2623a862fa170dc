import socket
import time

import pytest

from sentinel_site.notifications import delivery
from sentinel_site.notifications.models import Channel
from tests.mailbox import smtp_server


@pytest.mark.parametrize(
    "title", ["Hot\r\nBcc: other@example.org", "Hot\u2028Bcc: x", "=?utf-8?q?Hot=0D=0ABcc:_other@example.org?="]
)
def test_outside_text_adds_no_mail_header_and_no_markup(title):
    with smtp_server() as mailbox:
        assert delivery.send(Channel(url=mailbox.url).url_for("a@example.org"), title=title, body="<img src=x>")

    [mail] = mailbox
    assert (mail["To"], mail["Bcc"]) == ("a@example.org", None)
    assert (mail.get_content_type(), mail.get_content().strip()) == ("text/plain", "<img src=x>")


@pytest.mark.parametrize("address", ["a+b@example.org", "o'neil@example.org", "a&cc=b@example.org"])
def test_an_address_stays_one_address_inside_the_url(address):
    with smtp_server() as mailbox:
        assert delivery.send(Channel(url=mailbox.url).url_for(address), title="Hot", body="Hot")

    assert [(mail["To"], mail["Cc"]) for mail in mailbox] == [(address, None)]


def test_a_send_that_hangs_is_given_up_before_its_retry_is_due(monkeypatch):
    assert delivery.FIRST_RETRY.total_seconds() > delivery.SEND_SECONDS
    monkeypatch.setattr(delivery, "SEND_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url, started = f"json://127.0.0.1:{silent.getsockname()[1]}?rto=50", time.monotonic()

        assert not delivery.send(url, title="Hot", body="Hot")
        assert time.monotonic() - started < 20
