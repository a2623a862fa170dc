import csv
import io
import json
from collections import Counter

import pypdfium2
import pytest
from django.core.management import CommandError, call_command
from django.db import DatabaseError, connection, transaction

from audit import log
from audit.refusals import Refused
from shipments import assignments, journeys, monitoring
from shipments.models import Device, Excursion, Lot, Product, Shipment, Signature
from tests.cold_chain import add_shipment, add_store, reload, report
from tests.payloads import WARMING, minutes_ago
from tests.workers import work

FREEZE = [-2] * 13


@pytest.fixture
def held(long_trip):
    report(long_trip, FREEZE + [5] * 10)
    return long_trip


@pytest.fixture
def sign(api_as):
    def post(shipment, role="quality", **changes):
        api, url = api_as(role), f"/api/v1/shipments/{shipment}/signatures/"
        form = {"meaning": "release", "reason": "Shake test passed.", "password": "correct horse"}
        return api.post(url, form | api.get(f"{url}digest/").json() | changes)

    return post


@pytest.mark.parametrize(("meaning", "condition"), [("release", "released"), ("reject", "rejected")])
def test_a_signature_shows_name_time_and_meaning_and_is_final(held, sign, client, staff, meaning, condition):
    assert sign(held, meaning=meaning).status_code == 201
    assert (reload(held).condition, sign(held).status_code) == (condition, 409)

    client.force_login(staff("viewer"))
    assert (
        f"{Signature.objects.get().get_meaning_display()}.</b> Signed by quality, <time"
        in client.get("/shipments/LONG/").text
    )
    with pytest.raises(DatabaseError), transaction.atomic():
        Signature.objects.update(reason="Edited.")


@pytest.mark.parametrize(
    ("change", "status"), [({"password": "guess"}, 403), ({"reason": ""}, 400), ({"role": "dispatcher"}, 403)]
)
def test_signing_needs_the_role_the_password_and_a_reason(held, sign, change, status):
    assert (sign(held, **change).status_code, reload(held).condition) == (status, "on_hold")


def test_guessing_a_signatures_password_locks_it_out(held, sign):
    for _ in range(10):
        sign(held, password="guess")

    assert sign(held).status_code in (403, 429)
    assert log.trail(held).filter(action="signature.refused").count() == 11


def test_data_that_changed_after_it_was_seen_cannot_be_signed_for(held, sign, api):
    seen = api.get("/api/v1/shipments/LONG/signatures/digest/").json()
    report(held, [5.1], from_minute=100)  # A second value for one instant, which changes no total.

    assert sign(held, **seen).status_code == 409


def test_later_readings_are_flagged_and_reopen_the_hold_only_by_tripping_a_rule(held, sign):
    sign(held)
    report(held, [9, 5], from_minute=91)
    assert (reload(held).condition, reload(held).readings_since_signing) == ("released", 2)
    assert log.trail(held).filter(action="signature.outdated").exists()

    report(held, FREEZE, from_minute=300)
    assert reload(held).condition == "on_hold"


def test_a_release_does_not_cover_another_devices_shorter_freeze(vaccine, sign):
    shipment = add_shipment(devices=["A", "B"], left_minutes_ago=900)
    report(shipment, FREEZE * 2 + [5], device="A")
    sign(shipment)
    report(shipment, FREEZE, from_minute=300, device="B")

    assert reload(shipment).condition == "on_hold"


def test_a_delivery_backdated_to_before_an_excursion_is_held(shipment):
    report(shipment, [5] * 5 + [40] * 7)
    journeys.record_delivery(shipment, at=minutes_ago(52), actor="tester")

    assert "backdated" in reload(shipment).hold_reason


def test_a_release_on_the_road_does_not_cover_a_later_excursion(shipment, sign):
    report(shipment, [*FREEZE, 5])
    sign(shipment)
    report(shipment, [9], from_minute=68)
    journeys.record_delivery(shipment, actor="tester")
    assert reload(shipment).condition == "on_hold"

    sign(shipment)
    report(shipment, [5], from_minute=66)
    assert reload(shipment).condition == "released"


@pytest.fixture
def lot(api, vaccine):
    api.post(
        "/api/v1/lots/", {"code": "L1", "product": "vaccine-2-8", "budgets": [{"from_c": 8, "to_c": 25, "hours": 1}]}
    )
    return Lot.objects.get()


def test_a_lots_budget_carries_across_its_shipments(lot, django_capture_on_commit_callbacks):
    first, second = (
        add_shipment("FIRST", left_minutes_ago=900, lot=lot),
        add_shipment("SECOND", left_minutes_ago=500, lot=lot),
    )
    report(second, [9] * 6 + [5] * 11)
    assert reload(second).condition == "ok"

    with django_capture_on_commit_callbacks(execute=True):
        report(first, [9] * 6 + [5] * 11)
    monitoring.review_lots()
    assert (reload(first).condition, reload(second).condition) == ("ok", "on_hold")
    assert reload(second).hold_reason == "Lot L1 has spent 1.0 h of its budget of 1 h at 8 to 25 °C."


def test_a_lots_review_that_was_lost_is_asked_for_again(lot):
    first, second = (
        add_shipment(code, left_minutes_ago=ago, lot=lot) for code, ago in [("FIRST", 900), ("SECOND", 500)]
    )
    report(first, [9] * 13 + [5])  # Nothing runs after its commit, as if its process had died.
    monitoring.review_lots()
    assert reload(second).condition == "ok"

    monitoring.ask_for_review_of_lots_in_use()
    monitoring.review_lots()
    assert reload(second).condition == "on_hold"


def test_every_install_has_the_example_profiles(db):
    profiles = {each.slug: [limit.label for limit in each.profile().limits] for each in Product.objects.all()}

    assert profiles["who-fridge"] == ["at or below -0.5 °C for 60 min on end", "at or above 8 °C for 600 min on end"]
    assert all("(example)" in each.name for each in Product.objects.all())
    assert len(profiles) == 4


def test_a_breach_whose_sensor_was_lost_is_closed_by_a_person(shipment, api_as):
    report(shipment, [9, 9])
    url = f"/api/v1/shipments/LOAD/excursions/{Excursion.objects.get().pk}/close/"

    assert api_as("viewer").post(url, {"reason": "Fell off."}).status_code == 403
    assert api_as("quality").post(url, {"reason": "Fell off."}).json()["minutes_unknown"] == pytest.approx(35, abs=0.5)
    assert Excursion.objects.get().ended_at
    assert "Fell off." in log.trail(shipment).get(action="device.detached").summary


def test_an_excursion_that_is_still_being_reported_cannot_be_closed(shipment):
    report(shipment, [9], from_minute=69)

    with pytest.raises(Refused, match="still reporting"):
        assignments.close_excursion(Excursion.objects.get(), reason="", actor="tester")


def test_time_between_one_device_and_the_next_is_unknown(long_trip):
    report(long_trip, [5] * 5)
    assignments.detach(long_trip, serial="LONG", reason="Flat battery.", at=minutes_ago(980), actor="tester")
    report(long_trip, [25] * 20, from_minute=25)
    assignments.attach(long_trip, serial="SPARE", at=minutes_ago(900), actor="tester")
    report(long_trip, [5] * 3, from_minute=102, device="SPARE")
    exposure = reload(long_trip).exposure()

    assert (exposure.reading_count, exposure.minutes_above) == (8, 0)
    assert exposure.minutes_unknown == pytest.approx(80, abs=0.1)


def test_a_shipment_is_never_deleted(shipment):
    with pytest.raises(DatabaseError, match="Cannot delete"), transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {Shipment._meta.db_table}")


def test_the_report_holds_the_whole_record(vaccine, sign, api):
    Device.objects.create(serial="LOAD", calibration_due="2026-01-01")
    shipment = add_shipment()
    add_store("NEAR", name="Шереметьево <b>")
    report(shipment, WARMING)
    work()
    journeys.record_delivery(shipment, actor="tester")
    sign(shipment)
    pdf = pypdfium2.PdfDocument(
        api.get("/api/v1/shipments/LOAD/download/report.pdf/", HTTP_ACCEPT="application/pdf").content
    )
    text = " ".join(" ".join(page.get_textpage().get_text_range().split()) for page in pdf)

    expected = ["Cargo temperature", "Too warm, peak 8.30", "Mean kinetic", "OVERDUE since 2026-01-01", "reroute_route"]
    expected += ["Шереметьево <b>", "Released for use", "Shake test passed.", log.trail(shipment).last().hash]
    assert [each for each in expected if each not in text] == []


@pytest.mark.parametrize("reason", ["See {nb} and **this** <b>", "WWWWWWWWWWWWWWW " * 120], ids=["markup", "tall"])
def test_the_report_prints_a_reason_whole_and_as_it_was_typed(held, sign, api, reason):
    sign(held, reason=reason)
    pdf = pypdfium2.PdfDocument(api.get("/api/v1/shipments/LONG/download/report.pdf/").content)
    words = " ".join(page.get_textpage().get_text_range() for page in pdf).split()

    assert Counter(words) >= Counter([*reason.split(), "digest"])
    assert f"page 1 of {len(pdf)}" in " ".join(words)


def exported(api, name):
    return b"".join(api.get(f"/api/v1/shipments/LONG/download/{name}/").streaming_content).decode("utf-8-sig")


def test_exports_keep_numbers_as_numbers_and_text_as_text(held, api):
    log.record(held, "note", "=HYPERLINK(1)")

    assert next(csv.DictReader(io.StringIO(exported(api, "readings.csv"))))["temp_c"] == "-2.0"
    assert [each["temp_c"] for each in json.loads(exported(api, "readings.json"))] == FREEZE + [5] * 10
    assert "'=HYPERLINK(1)" in exported(api, "audit.csv")
    assert json.loads(exported(api, "audit.json"))[-1]["summary"] == "=HYPERLINK(1)"


@pytest.mark.parametrize("kind", ["csv", "json"])
@pytest.mark.parametrize(("rewritten", "finding"), [(False, "not in the database"), (True, "was rewritten")])
def test_an_earlier_export_catches_a_shortened_or_rewritten_chain(held, tmp_path, kind, rewritten, finding):
    export = tmp_path / f"audit.{kind}"
    call_command("export_audit", export)
    call_command("verify_audit", against=export)
    with connection.cursor() as cursor:
        cursor.execute("ALTER TABLE audit_entry DISABLE TRIGGER ALL")
    log.trail(held).last().delete()
    if rewritten:
        log.record(held, "note", "Nothing happened.")

    call_command("verify_audit")
    with pytest.raises(CommandError, match=finding):
        call_command("verify_audit", against=export)
