from random import Random
from unittest.mock import patch

import psycopg
import pytest

from agents.models import Run
from shipments import journeys
from shipments.models import Excursion, Reading
from shipments.telemetry import health, ingest, tracks
from tests.cold_chain import add_shipment, post, reload, report
from tests.payloads import minutes_ago, trace
from tests.racing import race


def excursions(shipment):
    rows = Excursion.objects.filter(assignment__shipment=shipment)
    start = shipment.departed_at
    return [(row.kind, row.started_at - start, row.ended_at and row.ended_at - start, row.peak_c) for row in rows]


def totals(shipment):
    exposure = reload(shipment).exposure()
    return (
        exposure.reading_count,
        exposure.minutes_above,
        exposure.minutes_below,
        exposure.minutes_unknown,
        exposure.mkt_c,
    )


def ringing(shipment):
    return [alarm.kind for alarm in shipment.alarms.filter(cleared_at=None)]


def test_a_repeated_reading_is_stored_once(shipment):
    at = shipment.departed_at.replace(microsecond=123457)
    readings = trace("LOAD", [5, 5.1], start=at)
    first, again = post(readings + readings[:1]), post(readings)

    assert [(each.stored, each.duplicates) for each in (first, again)] == [(2, 1), (0, 2)]
    assert Reading.objects.earliest("at").at == at


@pytest.mark.parametrize("device", ["NOBODY", "nul\0", "\ud800", "'; DROP TABLE x; --"])
def test_an_unknown_device_is_refused_and_its_batch_is_not(shipment, device):
    receipt = post(trace(device, [5], start=shipment.departed_at) + trace("LOAD", [5], start=shipment.departed_at))

    assert (receipt.stored, [remark.index for remark in receipt.rejected]) == (1, [0])


def test_a_freeze_that_arrives_late_still_holds_the_cargo(long_trip):
    report(long_trip, [5] * 12, from_minute=120)
    report(long_trip, [-2] * 24)

    assert reload(long_trip).condition == "on_hold"


def test_late_readings_correct_the_totals_but_lift_no_hold(long_trip):
    report(long_trip, [-2, -2], every=60)
    report(long_trip, [5] * 11, from_minute=5)

    assert totals(long_trip)[2] == 5
    assert reload(long_trip).condition == "on_hold"


@pytest.mark.parametrize("order", [(5, 12), (12, 5)])
def test_of_two_values_for_one_instant_both_are_kept_and_the_worse_counts(long_trip, order):
    for temp in order:
        report(long_trip, [temp, 5])

    assert Reading.objects.count() == 3
    assert totals(long_trip)[:2] == (2, 5)


@pytest.mark.parametrize("seed", range(8))
def test_any_order_batching_or_repetition_gives_the_same_result(vaccine, seed):
    dice = Random(seed)
    temps = [temp for _ in range(12) for temp in [dice.choice([None, -1, 5, 5, 8.5, 11])] * dice.randint(1, 9)]
    tidy, messy = (add_shipment(code, left_minutes_ago=900) for code in ("TIDY", "MESSY"))
    report(tidy, temps)

    readings = trace("MESSY", temps, start=messy.departed_at)
    readings += dice.choices(readings, k=10)
    dice.shuffle(readings)
    while readings:
        size = dice.randint(1, 12)
        post(readings[:size])
        del readings[:size]

    assert totals(messy) == totals(tidy)
    assert excursions(messy) == excursions(tidy)


def test_a_recount_too_big_for_the_request_is_left_to_the_sweep(long_trip, monkeypatch):
    monkeypatch.setattr(ingest, "RECOUNT_BUDGET", 3)
    report(long_trip, [5] * 5, from_minute=65)
    report(long_trip, [-2] * 13)
    assert reload(long_trip).condition == "ok"

    journeys.recount_overdue()
    assert (reload(long_trip).condition, totals(long_trip)[0]) == ("on_hold", 18)


def test_readings_from_before_departure_are_kept_but_do_not_count(shipment):
    receipt = report(shipment, [25, 25, 5], from_minute=-10)

    assert (receipt.stored, totals(shipment)[:2]) == (3, (1, 0))


def test_each_device_is_judged_alone_and_the_worst_stands(vaccine):
    shipment = add_shipment(devices=["FRONT", "BACK"], left_minutes_ago=500)
    report(shipment, [11] * 6 + [5] * 7, device="FRONT")
    report(shipment, [5] * 6 + [11] * 5 + [5] * 2, device="BACK")

    assert totals(shipment)[:2] == (26, 30)
    assert reload(shipment).condition != "on_hold"


def test_old_backlog_can_hold_cargo_but_starts_no_run(long_trip):
    report(long_trip, [12] * 12)

    assert reload(long_trip).condition == "on_hold"
    assert not Run.objects.exists()


def test_healthy_readings_cost_the_same_statements_however_many(vaccine):
    loads = [add_shipment(f"LOAD-{number}") for number in range(20)]
    with patch.object(psycopg.Cursor, "execute", autospec=True, side_effect=psycopg.Cursor.execute) as execute:
        post([reading for load in loads for reading in trace(load.code, [5] * 10, start=load.departed_at)])

    assert len([call for call in execute.call_args_list if "SAVEPOINT" not in call.args[1]]) == 4


def test_an_error_code_raises_a_sensor_fault_until_the_sensor_has_recovered(shipment):
    report(shipment, [5, -270, 5])
    health.review_trackers()
    assert "sensor_fault" in ringing(shipment)
    assert totals(shipment)[:3] == (2, 0, 0)

    shipment.alarms.update(seen_at=minutes_ago(40))
    report(shipment, [5] * 15)
    health.review_trackers()
    assert ringing(shipment) == []


def test_a_healthy_device_does_not_clear_anothers_fault(vaccine):
    shipment = add_shipment(devices=["BROKEN", "SOUND"])
    report(shipment, [-270], device="BROKEN")
    shipment.alarms.update(seen_at=minutes_ago(40))
    report(shipment, [5] * 15, device="SOUND")
    health.review_trackers()

    assert "sensor_fault" in ringing(shipment)


def test_a_silent_tracker_rings_until_it_reports(shipment):
    report(shipment, [5, 5])
    health.review_trackers()
    health.review_trackers()
    assert ringing(shipment) == ["silent"]

    report(shipment, [5], from_minute=70)
    health.review_trackers()
    assert ringing(shipment) == []


@pytest.mark.django_db(transaction=True)
def test_writers_racing_on_one_device_lose_nothing(long_trip):
    readings = trace("LONG", [9] * 61, start=long_trip.departed_at, every=1)
    race(*[lambda lane=lane: [post(each) for each in readings[lane::4]] for lane in range(4)])

    assert totals(long_trip)[:2] == (61, 60)


def test_one_future_dated_point_does_not_freeze_the_display(shipment):
    report(shipment, [30], from_minute=10_000)
    report(shipment, [5], from_minute=65)

    assert reload(shipment).exposure().newest.temp_c == 5


@pytest.mark.parametrize("late_minute", [None, 12.5, 192.5])
def test_a_count_made_before_the_lock_gives_the_same_totals_whatever_arrives_meanwhile(
    long_trip, monkeypatch, late_minute
):
    monkeypatch.setattr(tracks, "TAIL_READINGS", 10)
    report(long_trip, [5, 9, 9] + [5] * 20 + [1] * 12 + [5] * 5)  # The second excursion spans the head's end.
    heads = tracks.count_heads(long_trip.pk)
    if late_minute:
        report(long_trip, [11], from_minute=late_minute)
    [quick], [whole] = journeys.recount(long_trip, heads), journeys.recount(long_trip)

    assert (quick.tally, quick.findings) == (whole.tally, whole.findings)
    assert (quick.tally is heads[quick.id].tally) == (late_minute != 12.5)
