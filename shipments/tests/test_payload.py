import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shipments.telemetry import payload

NOW = datetime(2027, 1, 4, 12, tzinfo=UTC).timestamp()
GOOD = {"device": "T1", "at": "2027-01-04T11:00:00Z", "temp_c": 5}


def parse(content):
    return payload.parse(json.dumps(content).encode(), now=NOW)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"temp_c": "warm"}, "temp_c"),
        ({"temp_c": None}, "temp_c"),
        ({"temp_c": True}, "temp_c"),
        ({"temp_c": float("nan")}, "impossible"),
        ({"temp_c": 10**400}, "temp_c"),
        ({"temp_c": -270}, "impossible"),
        ({"temp_c": 4294967294}, "impossible"),
        ({"at": "2027-01-04T12:05:01Z"}, "future"),
        ({"at": "2027-01-04T11:00:00"}, "no time zone"),
        ({"at": "yesterday"}, "ISO 8601"),
        ({"at": "0001-01-01T00:00:00+05:30"}, "before the year 2000"),
        ({"device": 7}, "device"),
    ],
)
def test_a_bad_reading_is_refused_with_its_reason_and_the_rest_are_kept(change, reason):
    batch = parse([GOOD, GOOD | change, GOOD])

    assert [index for index, _, _ in batch.readings] == [0, 2]
    assert [remark.index for remark in batch.rejected] == [1]
    assert reason in batch.rejected[0].reason


@pytest.mark.parametrize(
    "at", ["2027-01-04T16:30+05:30", "2027-01-04 11:00:00.000000001Z", "20270104T110000Z", "2027-01-04t11:00:00z"]
)
def test_any_iso_spelling_of_a_time_is_the_same_instant(at):
    assert parse(GOOD | {"at": at}).readings == parse(GOOD).readings


def test_a_clock_up_to_five_minutes_fast_is_accepted():
    assert parse(GOOD | {"at": "2027-01-04T12:05:00Z"}).rejected == []


@pytest.mark.parametrize(
    "extra", [{"lat": 91, "lng": 0}, {"lat": 18}, {"lat": 0, "lng": 0}, {"ambient_c": -270}, {"ambient_c": "n/a"}]
)
def test_a_bad_extra_is_left_out_and_the_temperature_kept(extra):
    batch = parse(GOOD | extra)

    assert batch.readings == parse(GOOD).readings
    assert len(batch.warnings) == 1


@pytest.mark.parametrize("body", [b"", b"{", b"5", b"\xff\xff\xff", b"[" * 100_000])
def test_a_body_that_holds_no_readings_is_unreadable(body):
    with pytest.raises(payload.Unreadable):
        payload.parse(body, now=NOW)


def test_a_batch_has_a_longest_length():
    with pytest.raises(payload.TooMany):
        parse([GOOD] * (payload.MAX_BATCH + 1))


anything = st.recursive(st.none() | st.booleans() | st.floats() | st.integers() | st.text(), st.lists, max_leaves=3)
changes = st.dictionaries(st.sampled_from([*GOOD, "ambient_c", "lat", "lng"]), anything)


@given(st.lists(changes.map(lambda change: GOOD | change) | anything))
def test_every_item_is_either_kept_or_refused(items):
    batch = parse(items)

    indexes = [index for index, _, _ in batch.readings] + [remark.index for remark in batch.rejected]
    assert sorted(indexes) == list(range(len(items)))
