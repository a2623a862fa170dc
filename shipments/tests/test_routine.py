"""The one-statement path. Only tests that commit can reach it."""

import asyncio
import copy
import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from datetime import timedelta
from random import Random
from unittest.mock import DEFAULT, Mock

import psycopg
import pytest
from django.db import OperationalError, connection, transaction

from shipments import diversions, journeys
from shipments.models import Excursion, Reading
from shipments.telemetry import payload, queues, routine, storage
from shipments.telemetry.ingest import ingest
from tests import cold_chain, front_door
from tests.cold_chain import add_shipment, add_store, reload
from tests.payloads import trace
from tests.product import wait_for
from tests.racing import race

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def remembered():
    routine._remembered.clear()
    yield routine._remembered
    front_door.disconnect()


def batch_for(shipment, temps, *, from_minute=0, **extras):
    readings = trace(shipment.code, temps, start=shipment.departed_at + timedelta(minutes=from_minute), **extras)
    return payload.parse(json.dumps(readings).encode(), now=time.time())


def report(shipment, temps, **details):
    return asyncio.run(queues.store(batch_for(shipment, temps, **details))).content


def offer(batch):
    """To a writer of its own, and then under lock, as another thread may."""

    async def take():
        async with aclosing(routine.Writer()) as writer:
            await writer.take_from([batch])

    asyncio.run(take())
    return ingest([batch])[0]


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
    for code, send in [("QUICK", report), ("LOCKED", cold_chain.report)]:
        shipment, receipts = add_shipment(code, left_minutes_ago=1000), []
        for minute, temps in posts:
            receipts.append(send(shipment, temps, from_minute=minute))
        totals = reload(shipment).totals
        excursions = Excursion.objects.filter(assignment__shipment=shipment).values_list("kind", "peak_c")
        outcomes.append(
            [receipts, totals.reading_count, totals.limits, totals.minutes_above, totals.mkt_c, list(excursions)]
        )

    assert outcomes[0] == outcomes[1]


def test_what_another_process_has_counted_is_not_overwritten(known, remembered):
    stale = copy.deepcopy(remembered)
    cold_chain.report(known, [5.5], from_minute=5)
    remembered.update(stale)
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


def test_a_locked_load_waits_and_holds_up_no_other(known):
    other = add_shipment("OTHER")
    report(other, [5])

    async def post_both(lock):
        held, free = (asyncio.create_task(queues.store(batch_for(each, [5], from_minute=5))) for each in (known, other))
        assert (await free).content.stored == 1
        assert not (await asyncio.wait([held], timeout=0.3))[0]
        lock.rollback()
        assert (await held).content.stored == 1

    with psycopg.connect(**connection.get_connection_params()) as lock:
        lock.execute("SELECT FROM shipments_assignment WHERE shipment_id = %s FOR UPDATE", [known.pk])
        asyncio.run(asyncio.wait_for(post_both(lock), 30))
    assert Reading.objects.count() == 4


def test_a_limited_key_cannot_use_it_for_another_device(known):
    batch = batch_for(known, [5], from_minute=5)
    batch.only_devices = frozenset(["OTHER"])

    receipt = offer(batch)
    assert (receipt.stored, len(receipt.rejected)) == (0, 1)


def test_a_lost_connection_costs_no_reading_and_is_made_again(known, monkeypatch):
    report(known, [5], from_minute=5)
    with connection.cursor() as cursor:
        others = "pg_stat_activity WHERE datname = current_database() AND query LIKE '%WITH free%'"
        cursor.execute(f"SELECT pg_terminate_backend(pid, 5000) FROM {others} AND pid <> pg_backend_pid()")
        assert cursor.fetchall() == [(True,)]

    assert report(known, [5], from_minute=10).stored == 1
    monkeypatch.delattr(storage, "lock_devices")
    assert report(known, [5], from_minute=15).stored == 1
    assert reload(known).totals.reading_count == 4


def test_a_receipt_holds_both_parts_of_a_batch_whose_other_part_was_retried(known, monkeypatch):
    batch, lock_devices = batch_for(known, [5], from_minute=5), storage.lock_devices
    batch.readings += batch_for(add_shipment("NEW"), [5]).readings
    monkeypatch.setattr(storage, "lock_devices", Mock(wraps=lock_devices, side_effect=[OperationalError, DEFAULT]))

    assert asyncio.run(queues.store(batch)).content == payload.Receipt(stored=2)


def test_racing_copies_are_stored_once_without_a_deadlock(known):
    for minute in range(5, 65, 5):
        receipts = race(*[lambda minute=minute: offer(batch_for(known, [5], from_minute=minute))] * 4)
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
        thread.submit(report, known, [5], from_minute=10)
        wait_for(lambda: cursor.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchone())
    report(known, [5], from_minute=30, lat=17.75)

    assert reload(known).journey == "staged"


def test_a_device_with_a_load_keeps_its_serial(known, api):
    assert "serial" in api.patch("/api/v1/devices/LOAD/", {"serial": "OTHER"}).data["fields"]
    assert api.patch("/api/v1/devices/LOAD/", {"max_gap_minutes": 45}).status_code == 200


def test_a_load_that_awaits_its_recount_goes_on_reporting_without_a_lock(known, monkeypatch):
    report(known, [5] * 3, from_minute=10)
    monkeypatch.setattr("shipments.telemetry.ingest.RECOUNT_BUDGET", 0)
    report(known, [9], from_minute=5)
    with monkeypatch.context() as patch:
        patch.delattr(storage, "lock_devices")
        assert report(known, [5], from_minute=25).stored == 1

    journeys.recount_overdue()
    report(known, [5], from_minute=30)

    assert (reload(known).totals.reading_count, reload(known).totals.minutes_above) == (7, 5)


@pytest.mark.parametrize("last_c", [11, 5])
def test_a_devices_readings_do_not_pass_its_earlier_ones_that_are_held_up(known, last_c):
    other = add_shipment("OTHER")
    report(known, [11] * 4, from_minute=5)

    async def post_in_turn(lock):
        posts = []
        for batches in [(other, [5], 0), (known, [7] * 5, 25)], [(known, [last_c], 50)]:
            for shipment, temps, minute in batches:
                posts.append(asyncio.create_task(queues.store(batch_for(shipment, temps, from_minute=minute))))
            assert not (await asyncio.wait(posts, timeout=0.3))[0]
        lock.rollback()
        await asyncio.gather(*posts)

    with psycopg.connect(**connection.get_connection_params()) as lock:
        lock.execute("SELECT FROM shipments_device WHERE serial = 'OTHER' FOR UPDATE")
        asyncio.run(asyncio.wait_for(post_in_turn(lock), 30))

    assert (reload(known).condition, reload(known).totals.reading_count) == ("at_risk", 11)
    assert not queues._serials_under_lock


def test_a_device_with_readings_under_lock_is_left_to_that_queue(known):
    batch, writer = batch_for(known, [5], from_minute=5), queues.routine_writers[0]

    assert (asyncio.run(writer.take_from([batch], leaving={"LOAD"})), batch.size) == (0, 1)
