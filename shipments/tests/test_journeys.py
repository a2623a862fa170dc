import pytest
from django.core.exceptions import ValidationError

from audit.refusals import Refused
from shipments import journeys
from shipments.models import Excursion
from tests.cold_chain import add_shipment, post, reload, report
from tests.payloads import BENGALURU, MUMBAI, minutes_ago, trace

LAST_MILE = {"lat": 13.0, "lng": 77.5}
AT_THE_DOOR = {"lat": BENGALURU["lat"], "lng": BENGALURU["lng"]}


def state(shipment):
    shipment = reload(shipment)
    return shipment.journey, shipment.condition


@pytest.fixture
def nearly_there(vaccine):
    return add_shipment(origin={"name": "Tumakuru", "lat": 13.34, "lng": 77.1})


def test_arrival_is_detected_from_position(nearly_there):
    shipment = nearly_there
    report(shipment, [5] * 10, **LAST_MILE)
    assert state(shipment) == ("in_transit", "ok")

    report(shipment, [5], from_minute=50, **AT_THE_DOOR)
    assert state(shipment) == ("delivered", "ok")
    assert [event.kind for event in shipment.events.all()] == ["planned", "departed", "delivered"]


def test_what_a_tracker_reads_after_delivery_does_not_hold_the_cargo(nearly_there):
    post(trace("LOAD", [5] + [25] * 10, start=minutes_ago(50), **AT_THE_DOOR))

    assert state(nearly_there) == ("delivered", "ok")
    assert not Excursion.objects.exists()


def test_a_gps_jump_to_the_destination_is_no_arrival(shipment):
    report(shipment, [5, 5])
    report(shipment, [5], from_minute=10, **AT_THE_DOOR)

    assert state(shipment) == ("in_transit", "ok")


def test_a_tracker_that_starts_by_repeating_its_last_delivery_does_not_deliver(shipment):
    report(shipment, [5] * 5, **AT_THE_DOOR)

    assert state(shipment) == ("in_transit", "ok")


def test_an_arrival_faster_than_any_truck_waits_for_a_second_fix(long_trip):
    report(long_trip, [5], from_minute=200)
    report(long_trip, [5], from_minute=345, **AT_THE_DOOR)
    assert reload(long_trip).journey == "in_transit"

    report(long_trip, [5], from_minute=350, **AT_THE_DOOR)
    assert reload(long_trip).journey == "delivered"


def test_a_load_with_no_device_does_not_look_healthy(vaccine):
    assert add_shipment(devices=[]).alarms.get().kind == "unmonitored"


def test_a_round_trip_is_not_delivered_as_it_leaves(vaccine):
    shipment = add_shipment(to=MUMBAI)
    report(shipment, [5], lat=MUMBAI["lat"], lng=MUMBAI["lng"])

    assert state(shipment) == ("in_transit", "ok")


def test_an_excursion_that_trips_no_rule_is_still_held_on_delivery(shipment):
    report(shipment, [5] + [40] * 8 + [5] * 6)
    journeys.record_delivery(shipment, actor="tester")

    assert state(shipment) == ("delivered", "on_hold")
    assert "40 min outside" in reload(shipment).hold_reason
    assert Excursion.objects.get().ended_at is not None


def test_a_product_may_tolerate_a_short_excursion(vaccine):
    vaccine.tolerated_excursion_minutes = 10
    vaccine.save()
    shipment = add_shipment()
    report(shipment, [9, 9] + [5] * 13)
    journeys.record_delivery(shipment, actor="tester")

    assert state(shipment) == ("delivered", "ok")


@pytest.mark.parametrize(("silent_minutes", "condition"), [(89, "ok"), (91, "on_hold")])
def test_the_time_from_the_last_reading_to_arrival_is_a_gap(vaccine, silent_minutes, condition):
    shipment = add_shipment(left_minutes_ago=silent_minutes)
    report(shipment, [5])
    journeys.record_delivery(shipment, actor="tester")

    assert state(shipment) == ("delivered", condition)


@pytest.mark.parametrize("devices", [[], ["MUTE"]])
def test_a_load_that_was_never_measured_is_held(vaccine, devices):
    shipment = journeys.record_delivery(add_shipment(devices=devices, left_minutes_ago=10), actor="tester")

    assert state(shipment) == ("delivered", "on_hold")


def test_a_late_reading_can_hold_a_delivered_load(shipment):
    report(shipment, [5] * 15)
    journeys.record_delivery(shipment, actor="tester")
    report(shipment, [15], from_minute=12)

    assert state(shipment) == ("delivered", "on_hold")


def test_a_shipment_keeps_the_rules_that_it_left_with(vaccine):
    left, waiting = add_shipment("LEFT"), add_shipment("WAITING", left_minutes_ago=None)
    vaccine.rules.all().delete()

    assert len(reload(left).profile.limits) == 3
    assert journeys.depart(waiting, actor="tester").profile.limits == ()


def test_a_departure_recorded_late_counts_the_readings_since(vaccine):
    shipment = add_shipment(left_minutes_ago=None)
    post(trace("LOAD", [-2] * 13, start=minutes_ago(90)))
    journeys.depart(shipment, at=minutes_ago(100), actor="tester")

    assert state(shipment) == ("in_transit", "on_hold")


def test_a_device_rides_with_one_load_at_a_time_and_can_be_reused(shipment):
    with pytest.raises(ValidationError, match="is still with LOAD"):
        add_shipment("NEXT", devices=["LOAD"], left_minutes_ago=20)
    journeys.record_delivery(shipment, at=minutes_ago(30), actor="tester")
    second = add_shipment("NEXT", devices=["LOAD"], left_minutes_ago=20)
    report(shipment, [5] * 15, from_minute=1)

    assert [reload(each).exposure().reading_count for each in (shipment, second)] == [8, 5]


def test_a_finished_journey_cannot_change(shipment):
    journeys.cancel(shipment, reason="Wrong load.", actor="tester")

    for change in (journeys.depart, journeys.record_docking, journeys.record_delivery):
        with pytest.raises(Refused, match="is cancelled"):
            change(shipment, actor="tester")
