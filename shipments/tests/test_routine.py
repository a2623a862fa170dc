"""The one-statement path. Only tests that commit can reach it."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from datetime import timedelta
from random import Random

import pytest
from django.db import connection, transaction

from shipments import diversions, journeys
from shipments.models import Excursion, Reading, Shipment
from shipments.telemetry import payload, routine, storage
from shipments.telemetry.ingest import ingest
from tests.cold_chain import add_shipment, add_store, reload, report
from tests.payloads import minutes_ago, trace
from tests.product import wait_for
from tests.racing import in_another_connection, race

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def remembered():
    routine._remembered.clear()
    return routine._remembered


@pytest.fixture
def known(shipment, remembered):
    report(shipment, [5])
    assert "LOAD" in remembered
    return shipment


def test_a_routine_reading_takes_no_lock_on_its_device(known, monkeypatch):
    monkeypatch.delattr(storage, "lock_devices")

    assert report(known, [5.1, 5.2], from_minute=5).stored == 2
    assert reload(known).totals.newest.temp_c == 5.2


@pytest.mark.parametrize("seed", range(4))
def test_it_gives_what_the_locked_path_gives(vaccine, seed):
    dice, outcomes = Random(seed), []
    posts = [
        (
            minute * 5 - dice.choice([0] * 6 + [5, 12]),
            [dice.choice([5] * 14 + [5.2, 9, -1, 999])] * dice.choice([1, 1, 2]),
        )
        for minute in range(3, 190, 2)
    ]
    for code, around in [("QUICK", nullcontext), ("LOCKED", transaction.atomic)]:
        shipment, receipts = add_shipment(code, left_minutes_ago=1000), []
        for minute, temps in posts:
            with around():
                receipts.append(report(shipment, temps, from_minute=minute))
        totals = reload(shipment).totals
        excursions = Excursion.objects.filter(assignment__shipment=shipment).values_list("kind", "peak_c")
        outcomes.append(
            [receipts, totals.reading_count, totals.limits, totals.minutes_above, totals.mkt_c, list(excursions)]
        )

    assert outcomes[0] == outcomes[1]


def test_what_another_process_has_counted_is_not_overwritten(known):
    with transaction.atomic():
        report(known, [5.5], from_minute=5)
    report(known, [5], from_minute=10)

    assert reload(known).totals.reading_count == 3


def test_a_diversion_is_noticed_so_that_the_truck_can_dock(known):
    add_store("NEAR", lat=17.75)
    diversions.override(known, store="NEAR", reason="A puncture.", actor="tester")
    report(known, [5], from_minute=30, lat=17.75)

    assert reload(known).journey == "staged"


def test_a_reading_after_the_trip_has_ended_counts_for_nothing(known):
    journeys.record_delivery(known, at=known.departed_at + timedelta(minutes=3), actor="tester")

    assert report(known, [5], from_minute=5).stored == 1
    assert reload(known).totals.reading_count == 1


def test_it_does_not_slip_past_whoever_holds_the_shipment(known):
    [sample] = payload.parse(json.dumps(trace("LOAD", [5], start=minutes_ago(1))).encode(), now=time.time()).readings
    with transaction.atomic():
        Shipment.objects.lock(known.pk)
        assert in_another_connection(lambda: routine.store({"LOAD": [sample[2]]})) == set()
    assert Reading.objects.count() == 1


def test_a_limited_key_cannot_use_it_for_another_device(known):
    batch = payload.parse(json.dumps(trace("LOAD", [5], start=minutes_ago(1))).encode(), now=time.time())
    batch.only_devices = frozenset(["OTHER"])

    assert [(each.stored, len(each.rejected)) for each in ingest([batch])] == [(0, 1)]


def test_racing_copies_are_stored_once_without_a_deadlock(known):
    for minute in range(5, 65, 5):
        receipts = race(*[lambda minute=minute: report(known, [5], from_minute=minute)] * 4)
        assert sorted(each.stored for each in receipts) == [0, 0, 0, 1]
    assert reload(known).totals.reading_count == 13


def test_a_store_that_is_moved_during_a_diversion_can_still_be_docked_at(known):
    store = add_store("NEAR", lat=17.7)
    diversions.override(known, store="NEAR", reason="A puncture.", actor="tester")
    report(known, [5], from_minute=10)
    store.lat = 17.75
    store.save()
    report(known, [5], from_minute=30, lat=17.75)

    assert reload(known).journey == "staged"


def test_a_reading_that_waited_for_a_diversion_leaves_no_old_terms_behind(known, remembered):
    add_store("NEAR", lat=17.75)
    with ThreadPoolExecutor(1) as thread, transaction.atomic(), connection.cursor() as cursor:
        diversions.override(known, store="NEAR", reason="A puncture.", actor="tester")
        thread.submit(in_another_connection, lambda: report(known, [5], from_minute=10))
        wait_for(lambda: cursor.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchone())
    report(known, [5], from_minute=30, lat=17.75)

    assert reload(known).journey == "staged"


def test_a_device_with_a_load_keeps_its_serial(known, api):
    assert "serial" in api.patch("/api/v1/devices/LOAD/", {"serial": "OTHER"}).data["fields"]
    assert api.patch("/api/v1/devices/LOAD/", {"max_gap_minutes": 45}).status_code == 200
