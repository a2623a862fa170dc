import hashlib
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from agents.models import Run
from shipments import assignments, journeys
from shipments.loggers import importing
from shipments.models import Excursion, LoggerFile, Reading
from shipments.telemetry import health, storage
from tests.cold_chain import add_shipment, add_store, reload, report
from tests.payloads import WARMING, logger_export

INDIA = ZoneInfo("Asia/Kolkata")


def bring(shipment, content, time_zone="UTC", **answers):
    file = importing.upload(shipment, name="log.csv", content=content, actor="tester")
    importing.confirm(importing.answer(file, time_zone=time_zone, **answers), actor="tester")
    importing.import_next()
    return LoggerFile.objects.get(pk=file.pk)


def finished_trip(code, start, hours):
    shipment = journeys.depart(add_shipment(code, devices=[], left_minutes_ago=None), at=start, actor="tester")
    return journeys.record_delivery(shipment, at=start + timedelta(hours=hours), actor="tester")


def test_a_file_is_previewed_answered_confirmed_and_kept(api, long_trip):
    content = logger_export([5] * 3 + [-2] * 13, start=long_trip.departed_at.astimezone(INDIA))
    url = "/api/v1/shipments/LONG/files/"
    made = api.post(url, {"file": SimpleUploadedFile("log.csv", content)}, format="multipart").json()
    assert (made["preview"]["asks"], made["serial"], made["sha256"]) == (
        "time_zone",
        "LOG-1",
        hashlib.sha256(content).hexdigest(),
    )
    assert api.post(f"{url}{made['id']}/confirm/").status_code == 400
    assert api.post(f"{url}{made['id']}/answer/", {"time_zone": "UTC+99"}).status_code == 400

    assert api.post(f"{url}{made['id']}/answer/", {"time_zone": "Asia/Kolkata"}).json()["preview"]["in_trip"] == 16
    assert not Reading.objects.exists()
    api.post(f"{url}{made['id']}/confirm/")
    importing.import_next()
    assert Reading.objects.earliest("at").at == long_trip.departed_at
    assert (reload(long_trip).condition, api.get(f"{url}{made['id']}/").json()["status"]) == ("on_hold", "imported")
    assert api.get(f"{url}{made['id']}/original/").content == content


def test_the_servers_zone_is_never_applied_to_a_loggers_clock(long_trip):
    file = importing.upload(
        long_trip, name="log.csv", content=logger_export([5, 5], start=long_trip.departed_at), actor="tester"
    )

    with pytest.raises(ValidationError, match="time zone"):
        importing.confirm(file, actor="tester")


@pytest.mark.parametrize(("zone", "cause"), [("UTC-11:00", "in the future"), ("UTC+11:00", "No reading falls within")])
def test_a_wrong_zone_is_caught_before_anything_is_stored(shipment, zone, cause):
    with pytest.raises(ValidationError, match=cause):
        bring(shipment, logger_export([5, 5], start=shipment.departed_at), zone)


@pytest.mark.parametrize("night", ["2026-10-24T22:00Z", "2026-03-28T22:00Z"])
@pytest.mark.parametrize("every", [10, 60])
def test_rows_in_a_daylight_saving_change_all_count(vaccine, night, every):
    start, count = datetime.fromisoformat(night), 6 * 60 // every + 1
    shipment = finished_trip("NIGHT", start, hours=6)
    bring(
        shipment,
        logger_export([5] * count, start=start.astimezone(ZoneInfo("Europe/Berlin")), every=every),
        "Europe/Berlin",
    )

    assert (reload(shipment).exposure().reading_count, reload(shipment).exposure().minutes_unknown) == (count, 0)


def test_a_breach_across_midnight_is_one_and_two_spells_are_not_end_minus_start(vaccine):
    start = datetime(2026, 5, 1, 23, 30, tzinfo=UTC)
    shipment = finished_trip("NIGHT", start, hours=3)
    bring(shipment, logger_export([9] * 12 + [5] * 12 + [9] * 2 + [5] * 11, start=start))

    assert [(each.ended_at - each.started_at).seconds / 60 for each in Excursion.objects.all()] == [60, 10]
    assert reload(shipment).exposure().minutes_above == 70


def test_the_same_or_an_overlapping_file_adds_nothing_twice_and_a_conflict_is_kept(long_trip):
    first = bring(long_trip, logger_export([5, 5, 5], start=long_trip.departed_at))
    again = bring(long_trip, logger_export([5, 5, 5], start=long_trip.departed_at))
    longer = bring(long_trip, logger_export([5, 9, 5, 5], start=long_trip.departed_at))
    exposure = reload(long_trip).exposure()

    assert (again, first.added, longer.added) == (first, 3, 2)
    assert (exposure.reading_count, exposure.conflicts, exposure.minutes_above) == (4, 1, 5)


def test_a_logger_is_reused_on_a_second_shipment(vaccine):
    start = datetime(2026, 5, 1, tzinfo=UTC)
    trips = [finished_trip("FIRST", start, hours=1), finished_trip("SECOND", start + timedelta(hours=2), hours=1)]
    for trip in trips:
        bring(trip, logger_export([5] * 13 + [25] * 11 + [5] * 13, start=start))

    assert [(reload(each).exposure().reading_count, reload(each).exposure().minutes_above) for each in trips] == [
        (13, 0)
    ] * 2


@pytest.mark.parametrize("serial", ["LOG-1", "LOAD"])
def test_a_file_never_diverts_a_truck_nor_rings_as_a_silent_tracker(shipment, serial):
    add_store("NEAR")
    report(shipment, [6.5], from_minute=69)
    bring(shipment, logger_export(WARMING, start=shipment.departed_at), serial=serial)
    health.review_trackers()

    assert Excursion.objects.exists()
    assert (Run.objects.count(), shipment.alarms.count()) == (0, 0)


def test_daily_summaries_add_no_readings_but_a_bad_day_holds_the_cargo(shipment):
    day = f"Device: Q-tag Fridge-tag 2\n Date: {timezone.now():%Y-%m-%d}\n Min T: -3.0, TS Min T: 01:00\n Max T: +6.0\n"
    bring(shipment, day.encode())

    assert (reload(shipment).condition, Reading.objects.count()) == ("on_hold", 0)


def test_an_import_that_was_cut_off_is_finished_later(long_trip, monkeypatch):
    insert, calls = storage.insert, []
    monkeypatch.setattr(importing, "CHUNK", 4)
    monkeypatch.setattr(storage, "insert", lambda rows: calls.append(1) or (1 / 0 if len(calls) == 2 else insert(rows)))
    with pytest.raises(ZeroDivisionError):
        bring(long_trip, logger_export([5] * 10, start=long_trip.departed_at))
    assert LoggerFile.objects.values_list("status", "progress").get() == ("importing", 36)

    LoggerFile.objects.update(due_at=timezone.now())
    importing.import_next()
    assert LoggerFile.objects.values_list("status", "added").get() == ("imported", 10)
    assert reload(long_trip).exposure().reading_count == 10


def test_the_memory_of_a_tracker_that_was_detached_counts_for_the_whole_trip(long_trip):
    assignments.detach(long_trip, serial="LONG", reason="Its modem died.", at=long_trip.departed_at, actor="tester")
    bring(long_trip, logger_export([5] * 5 + [-10] * 20, start=long_trip.departed_at), serial="LONG")

    assert reload(long_trip).condition == "on_hold"


def test_a_file_with_no_serial_saved_another_way_is_the_same_logger(long_trip):
    content = logger_export([5, 9, 5], start=long_trip.departed_at).partition(b"\n")[2]

    assert [bring(long_trip, each).added for each in (content, content.replace(b",", b";"))] == [3, 0]
