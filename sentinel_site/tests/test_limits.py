import json
import logging
import os
import sys
import time

import pytest

from audit import machines
from sentinel_site import limits, logs
from shipments.models import IngestKey
from tests.front_door import call
from tests.sockets import bearer


@pytest.fixture
def this_minute(transactional_db, monkeypatch):
    monkeypatch.setattr(limits, "_minute", lambda: 0)
    limits._requests_in.cache_clear()


def test_an_address_past_its_rate_is_refused_but_its_trackers_go_on(this_minute, configure):
    configure(requests_per_minute=3)
    key = IngestKey(name="gateway").issue_key(actor="tester")
    assert [call("telemetry/", [], key=key)[0] for _ in range(5)] == [200] * 5

    assert [call("telemetry/", [], key="guess")[0], call("me/")[0], call("me/")[0]] == [401] * 3
    time.sleep(machines.KEY_TRUSTED_SECONDS)
    assert [call("me/")[0], call("telemetry/", [], key="guess")[0], call("telemetry/", [], key=key)[0]] == [
        429,
        429,
        200,
    ]


def test_only_someone_who_is_logged_in_may_send_an_uploads_worth(this_minute, settings, staff):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 100
    token = bearer(staff("quality"))[1].decode().split()[1]

    assert [call("shipments/NONE/files/", b" " * 101, key=each)[0] for each in (None, token)] == [413, 415]


def test_large_bodies_wait_when_memory_is_spoken_for_and_small_ones_do_not(this_minute, monkeypatch):
    monkeypatch.setattr(limits.Body, "held_by_all", limits.ALL_BODIES_BYTES)

    assert [call("telemetry/", b" " * size)[0] for size in (limits.SMALL_BODY_BYTES + 1, 100)] == [503, 401]
    assert limits.Body.held_by_all == limits.ALL_BODIES_BYTES


@pytest.mark.parametrize("formatter", [logs.PlainFormatter(), logs.JsonFormatter()], ids=["plain", "json"])
def test_no_secret_and_no_forged_line_reaches_a_log(formatter, monkeypatch):
    monkeypatch.setenv("SENTINEL_WRITE_LDAP", "s3cr3t-one")
    said = (
        "/handover/s3cr3t:x/ /password/set/MQ/s3cr3t/ postgresql://me:s3cr3t@db stl_s3cr3t0123456789abcdefgh\nERROR x"
    )
    try:
        raise ValueError(f"bind {os.environ['SENTINEL_WRITE_LDAP']} failed")
    except ValueError:
        line = formatter.format(logging.LogRecord("test", logging.ERROR, "", 0, "At %s", (said,), sys.exc_info()))

    assert "bind [redacted] failed" in line
    assert "s3cr3t" not in line
    assert "\nERROR" not in line
    assert isinstance(formatter, logs.PlainFormatter) or json.loads(line)["level"] == "ERROR"
