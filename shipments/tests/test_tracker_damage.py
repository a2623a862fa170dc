import json
import math
import time
from contextlib import suppress
from urllib.parse import urlencode

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shipments.telemetry import payload, trackers

AT, VALUES = "2026-01-01T00:00:00Z", {"temp": 5, "temp1": 5, "lat": 18.5, "lon": 73.9}
MESSAGES = {
    "traccar": {"device": {"uniqueId": "A"}, "position": {"deviceTime": AT, "fixTime": AT, "attributes": VALUES}},
    "osmand": {"id": "A", "timestamp": AT, **VALUES},
    "things-stack": {
        "end_device_ids": {"dev_eui": "a"},
        "received_at": AT,
        "uplink_message": {"decoded_payload": VALUES},
    },
    "thingsboard": {"ts": 1767225600000, "values": VALUES},
}
odd = st.sampled_from([None, True, [], {}, 10**400, "nan", "\0", "\ud800", "0001-01-01T00:00:00+23:59"]) | st.floats()


def damaged(draw, value):
    if draw(st.integers(0, 7)) == 7:
        return draw(odd)
    return {name: damaged(draw, each) for name, each in value.items()} if isinstance(value, dict) else value


@pytest.mark.parametrize("format_name", trackers.TRANSLATORS)
@given(data=st.data())
def test_a_damaged_message_is_refused_or_gives_readings_that_can_be_stored(format_name, data):
    message = {name: damaged(data.draw, each) for name, each in MESSAGES[format_name].items()}
    body = urlencode(message, errors="replace") if format_name == "osmand" else json.dumps(message)
    with suppress(payload.Unreadable):
        reports = trackers.read(format_name, body=body.encode(), query="")
        batch = payload.from_translated([trackers.as_reading(each, {}) for each in reports], now=time.time())

        assert msgspec.json.encode([batch.rejected, batch.warnings])
        for _, _, sample in batch.readings:
            assert all(math.isfinite(each or 0) for each in msgspec.structs.astuple(sample))


def test_an_overlong_batch_is_refused_without_translating_the_rest():
    body = json.dumps([{}] * (payload.MAX_BATCH + 1) + ["never reached"]).encode()
    with pytest.raises(payload.TooMany):
        trackers.read("thingsboard", body=body, query="")
