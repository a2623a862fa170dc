from urllib.parse import urlencode

import pytest

from shipments.models import Device, IngestKey, Reading
from tests.cold_chain import add_shipment
from tests.front_door import call
from tests.payloads import minutes_ago

pytestmark = pytest.mark.django_db(transaction=True)
SERIAL = "70B3D57ED005A1B2"


@pytest.fixture
def at(vaccine):
    add_shipment(devices=[SERIAL, "OTHER"])
    return minutes_ago(3)


@pytest.fixture
def key(at):
    return IngestKey(name="tracker", serials=[SERIAL]).issue_key(actor="tester")


def send(path, content=None, key=None, method="POST"):
    return call(path, content, key=key, method=method)


def stored():
    return list(Reading.objects.order_by("at").values_list("at", "temp_c", "lat"))


def forwarded(at, attributes, **position):
    fix = {"deviceTime": at.isoformat(), "fixTime": at.isoformat(), "valid": True, "latitude": 18.5, "longitude": 73.9}
    return {"device": {"uniqueId": SERIAL}, "position": fix | {"attributes": attributes} | position}


@pytest.mark.parametrize("field", ["temp1", "bleTemp1", "tempProbe1"])
def test_traccar_sends_the_cargos_temperature_and_not_its_own(key, at, field):
    assert send("telemetry/traccar/", forwarded(at, {"deviceTemp": 41}), key)[1]["stored"] == 0
    send("telemetry/traccar/", forwarded(at, {"deviceTemp": 41, field: 0}), key)

    assert stored() == [(at, 0, 18.5)]


@pytest.mark.parametrize("no_fix", [{"valid": False}, {"fixTime": "2026-01-01T00:00:00.000+00:00"}])
def test_traccar_without_a_fix_is_dated_by_the_device_and_has_no_position(key, at, no_fix):
    send("telemetry/traccar/", forwarded(at, {"temp1": 5}, **no_fix), key)

    assert stored() == [(at, 5, None)]


@pytest.mark.parametrize(
    "spell", [lambda at: int(at.timestamp()), lambda at: int(at.timestamp() * 1000), lambda at: at.isoformat()]
)
def test_osmand_by_query_or_form_with_its_key_in_the_url(key, at, spell):
    values = urlencode({"id": SERIAL, "lat": 18.5, "lon": 73.9, "timestamp": spell(at), "temp": "4.5"}, safe="+:")

    assert send(f"telemetry/osmand/?key={key}&{values}", b"", method="GET")[1]["stored"] == 1
    assert send(f"telemetry/osmand/?key={key}%20", values.encode())[1]["duplicates"] == 1
    assert send(f"telemetry/osmand/?key=wrong&{values}", b"")[0] == 401
    assert stored() == [(at, 4.5, 18.5)]


def test_thingsboards_token_names_the_device(key, at):
    send(
        f"{key}/telemetry",
        [{"ts": at.timestamp() * 1000, "values": {"temperature": 4, "latitude": 18.5, "longitude": 73.9}}],
    )
    send(f"{key}/telemetry", {"temperature": 6})
    assert stored()[0] == (at, 4, 18.5)
    assert stored()[1][0] > at

    status, answer = send(f"{IngestKey(name='all').issue_key(actor='tester')}/telemetry", {"temperature": 6})
    assert (status, answer["detail"]) == (400, "This token names no device. Limit its key to exactly one.")


def test_the_things_stack_with_a_devices_own_field_unit_and_scale(key, at):
    Device.objects.update(temperature_field="probe.t", unit="f", scale=0.1)
    uplink = {
        "decoded_payload": {"probe": {"t": 464}},
        "rx_metadata": [{"location": {"latitude": 52.3, "longitude": 4.9}}],
    }
    ids, received_at = {"dev_eui": SERIAL.lower()}, f"{at:%Y-%m-%dT%H:%M:%S}.000000123Z"
    send("telemetry/things-stack/", {"end_device_ids": ids, "received_at": received_at, "uplink_message": uplink}, key)

    assert stored() == [(at, 8, None)]


def test_a_limited_key_speaks_for_no_other_device(key, at):
    _, receipt = send(
        "telemetry/", [{"device": each, "at": at.isoformat(), "temp_c": 5} for each in (SERIAL, "OTHER")], key
    )

    assert (receipt["stored"], receipt["rejected"]) == (
        1,
        [{"index": 1, "reason": "This key is limited to other devices."}],
    )


@pytest.mark.parametrize("code", [4294967294, -270, 200.3])
def test_an_error_code_is_a_sensor_fault_and_no_temperature(key, at, code):
    _, receipt = send("telemetry/traccar/", forwarded(at, {"temp1": code}), key)

    assert (len(receipt["rejected"]), stored()) == (1, [])
    assert Device.objects.get(serial=SERIAL).assignments.get().shipment.alarms.get().kind == "sensor_fault"


@pytest.mark.parametrize("path", ["traccar", "things-stack", "osmand"])
@pytest.mark.parametrize("body", [b"", b"[]", b'{"position": 1, "end_device_ids": []}', b"\xff"])
def test_another_format_is_refused_by_name(key, path, body):
    status, answer = send(f"telemetry/{path}/", body, key)

    assert (status, answer["detail"].startswith(f"This is not {path}'s format")) == (400, True)
