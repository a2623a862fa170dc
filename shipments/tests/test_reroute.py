from datetime import timedelta
from functools import partial

import pytest
from django.utils import timezone

from agents import runner
from agents.models import Run
from audit import log
from shipments import diversions, incidents, journeys, stores
from shipments.models import Diversion, Hazard, Incident
from tests.cold_chain import add_shipment, add_store, reload, report
from tests.payloads import ON_THE_ROAD, WARMING
from tests.racing import race
from tests.workers import work

ASSESSMENT = {"reasoning": "The compressor has failed.", "risk": "high", "cause": "cooling_failure", "confidence": 0.9}


def fail(shipment, temps=WARMING, **extras):
    report(shipment, temps, **extras)
    work()
    return Run.objects.last()


def heading_for(shipment):
    diversion = reload(shipment).diversion
    return diversion and diversion.warehouse.code


def ringing(shipment):
    return [alarm.kind for alarm in shipment.alarms.filter(cleared_at=None)]


def test_a_warming_load_is_diverted_in_five_recorded_steps(shipment):
    add_store("NEAR")
    add_store("FURTHER", 17.5)
    run = fail(shipment)

    assert (run.decision, heading_for(shipment), reload(shipment).journey) == ("reroute_route", "NEAR", "rerouted")
    assert [(step.node, step.source) for step in run.steps.all()] == [
        ("sentinel", "code"),
        ("environment", "rules"),
        ("dispatcher", "rules"),
        ("supervisor", "code"),
        ("execution", "code"),
    ]
    assert [route.points[-1].lat for route in shipment.routes.all()] == [12.972, 17.7]
    assert len(log.trail(shipment).get(action="step.sentinel").details["output"]["situation"]["readings"]) == 15


def test_a_clear_failure_is_diverted_while_the_cargo_is_still_in_band(shipment):
    add_store("NEAR")
    fail(shipment, [5] * 4 + [5 + 0.22 * step for step in range(11)])

    assert (heading_for(shipment), reload(shipment).exposure().excursions) == ("NEAR", 0)


def test_the_decision_page_shows_every_option_and_replays_it(shipment, client, staff):
    add_store("NEAR")
    add_store("TOO-FAR", 15)
    add_store("FULL", capacity_units=1)
    run = fail(shipment)
    client.force_login(staff("viewer"))
    page = client.get(f"/runs/{run.pk}/").text

    expected = [
        "No action: carry on",
        "TOO-FAR store",
        "A rule trips first",
        "Excluded: has room for 1",
        "gives the same decision",
    ]
    assert [each for each in expected if each not in page] == []
    assert "Time left before a rule trips" in client.get("/shipments/LOAD/").text


def test_a_freezing_load_is_diverted_too(shipment):
    add_store("NEAR")
    run = fail(shipment, [5 - 0.25 * index for index in range(15)])

    assert run.decision == "reroute_route"
    assert run.steps.get(node="environment").output["assessment"]["cause"] == "cooling_stuck_on"


@pytest.mark.parametrize(
    ("flaw", "reason"),
    [
        ({"capacity_units": 99}, "room for 99 of 100"),
        ({"min_temp_c": -25, "max_temp_c": -15}, "kept at -25 to -15"),
        ({"min_temp_c": 0}, "kept at 0 to 8"),
        ({"active": False}, "out of use"),
    ],
)
def test_a_nearer_store_that_is_unusable_is_passed_over(shipment, flaw, reason):
    add_store("FLAWED", 17.78, **flaw)
    add_store("SOUND")
    run = fail(shipment)

    assert heading_for(shipment) == "SOUND"
    assert reason in run.steps.get(node="dispatcher").output["excluded"][0]["reason"]


@pytest.mark.parametrize(("opens_in", "closes_in", "chosen"), [(-60, 5, "ALWAYS"), (5, 60, "HOURS")])
def test_a_store_must_be_open_on_arrival_by_its_own_clock(shipment, opens_in, closes_in, chosen):
    in_india = timezone.now() + timedelta(hours=5.5)
    opens_at, closes_at = ((in_india + timedelta(minutes=each)).time() for each in (opens_in, closes_in))
    add_store("HOURS", opens_at=opens_at, closes_at=closes_at, time_zone="Asia/Kolkata")
    add_store("ALWAYS", 17.55)
    fail(shipment)

    assert heading_for(shipment) == chosen


def test_a_real_load_ignores_the_simulators_stores_and_hazards(shipment):
    add_store("INVENTED", 17.78, simulated=True)
    add_store("REAL")
    Hazard.objects.create(name="Invented", kind="flood", radius_km=50, severity=1, simulated=True, **ON_THE_ROAD)
    run = fail(shipment)

    assert heading_for(shipment) == "REAL"
    assert run.steps.get(node="environment").inputs["hazards"] == []


def test_a_load_that_will_arrive_in_time_carries_on(vaccine):
    shipment = add_shipment(to={"name": "Close by", "lat": 17.6, "lng": 74.0})
    add_store("NEAR")

    assert (fail(shipment).decision, heading_for(shipment)) == ("continue_route", None)


@pytest.mark.parametrize("temps", [[5] * 14 + [14], [8.0] * 15], ids=["one bad reading", "steady at the limit"])
def test_trouble_that_leads_nowhere_diverts_nothing(shipment, temps):
    add_store("NEAR")

    assert (fail(shipment, temps).decision, heading_for(shipment)) == ("continue_route", None)


def test_with_no_store_in_time_the_nearest_limits_the_damage(shipment):
    add_store("FAR", 16.7)
    add_store("FURTHER", 16.0)

    assert (fail(shipment).decision, heading_for(shipment)) == ("emergency_staging", "FAR")


def test_with_no_usable_store_an_alarm_rings_until_one_is_added(shipment, django_capture_on_commit_callbacks):
    assert (fail(shipment).decision, ringing(shipment)) == ("continue_route", ["no_store"])
    assert Incident.objects.get().run_due_at > timezone.now()

    with django_capture_on_commit_callbacks(execute=True):
        add_store("NEW")
    incidents.start_due_runs()
    work()
    assert (heading_for(shipment), ringing(shipment)) == ("NEW", [])


def test_a_load_that_cannot_be_located_is_not_diverted(shipment):
    add_store("NEAR")
    report(shipment, WARMING[:3])
    fail(shipment, WARMING[3:], from_minute=15, lat=None, lng=None)

    assert (heading_for(shipment), ringing(shipment)) == (None, ["no_position"])


def test_a_run_that_continued_is_reassessed_until_the_load_is_diverted_once(shipment):
    add_store("NEAR")
    fail(shipment, [8.0] * 4)
    for step in range(1, 12):
        fail(shipment, [8 + 0.2 * step], from_minute=15 + 5 * step)

    decisions = list(Run.objects.values_list("decision", flat=True))
    assert set(decisions[:-1]) == {"continue_route"}
    assert (decisions[-1], Diversion.objects.count(), Incident.objects.count()) == ("reroute_route", 1, 1)


def test_readings_that_come_during_a_run_get_a_run_of_their_own(shipment):
    report(shipment, [8.0] * 14)
    report(shipment, [8.5], from_minute=70)
    incidents.start_due_runs()
    assert Run.objects.count() == 1

    work()
    incidents.start_due_runs()
    assert Run.objects.count() == 2


def test_after_a_recovery_new_trouble_is_a_new_incident(shipment, monkeypatch):
    monkeypatch.setattr(incidents, "RECENT", timedelta(hours=2))
    fail(shipment, [5, 5, 8.2])
    fail(shipment, [5] * 10, from_minute=15)
    assert (reload(shipment).condition, Run.objects.count()) == ("ok", 1)

    fail(shipment, [8.2], from_minute=65)
    assert (reload(shipment).condition, Run.objects.count(), Incident.objects.count()) == ("at_risk", 2, 2)


def test_a_load_that_was_cancelled_during_the_run_is_left_alone(shipment, monkeypatch):
    add_store("NEAR")
    survey = stores.survey

    def cancel_meanwhile(*args):
        journeys.cancel(shipment, reason="Called off.", actor="tester")
        return survey(*args)

    monkeypatch.setattr(stores, "survey", cancel_meanwhile)

    assert "Nothing was changed" in fail(shipment).summary
    assert not Diversion.objects.exists()


def test_a_diverted_truck_docks_by_position_and_holds_its_room_until_it_is_done(shipment):
    store = add_store("NEAR", capacity_units=100)
    fail(shipment)
    report(shipment, [8.4], from_minute=72, lat=store.lat, lng=store.lng)
    assert (reload(shipment).journey, heading_for(shipment)) == ("staged", "NEAR")
    assert Incident.objects.get().closed_at is not None

    other = add_shipment("OTHER")
    assert stores.survey(other, store.point)[0] == []
    journeys.record_delivery(shipment, actor="tester")
    assert len(stores.survey(other, store.point)[0]) == 1


def test_a_probe_that_died_warm_keeps_the_load_at_risk_but_starts_no_run(vaccine):
    shipment = add_shipment(devices=["DEAD", "ALIVE"])
    report(shipment, [8.4], device="DEAD")
    report(shipment, [5] * 15, device="ALIVE")

    assert (reload(shipment).condition, Run.objects.count()) == ("at_risk", 0)


def test_a_store_that_goes_out_of_use_loses_the_truck_to_the_next(shipment):
    first = add_store("FIRST", capacity_units=100)
    add_store("SECOND", 17.6)
    fail(shipment)
    diversions.call_off_doomed_diversions()
    assert heading_for(shipment) == "FIRST"

    first.active = False
    first.save()
    diversions.call_off_doomed_diversions()
    incidents.start_due_runs()
    work()
    assert [(each.warehouse.code, each.status) for each in shipment.diversions.all()] == [
        ("FIRST", "ended"),
        ("SECOND", "en_route"),
    ]


@pytest.mark.parametrize(("temp", "alarms"), [(12, ["unsafe_store"]), (8.1, [])])
def test_cargo_that_gets_worse_in_the_store_alarms(shipment, configure, temp, alarms):
    configure(docking_minutes=2)
    add_store("NEAR")
    fail(shipment)
    journeys.record_docking(shipment, actor="tester")
    report(shipment, [temp], from_minute=74)

    assert ringing(shipment) == alarms


def test_a_run_that_keeps_failing_alarms_a_person(shipment, monkeypatch):
    monkeypatch.setattr(stores, "survey", lambda *_: 1 / 0)
    report(shipment, WARMING)
    for _ in range(6):
        work()

    assert (Run.objects.get().status, ringing(shipment)) == ("failed", ["agent_failed"])


@pytest.mark.django_db(transaction=True)
def test_trucks_that_fail_together_never_overbook_a_store(vaccine):
    sites = [add_store("SMALL", capacity_units=200), add_store("MEDIUM", 17.66, capacity_units=500)]
    sites.append(add_store("LARGE", 17.6, capacity_units=2000))
    for number in range(20):
        report(add_shipment(f"LOAD-{number}"), WARMING)
    race(*[partial(runner.advance, run.pk, queue="reroute") for run in Run.objects.all()])
    incidents.start_due_runs()
    work()

    assert [each.diversions.count() for each in sites] == [2, 5, 13]
    assert Run.objects.filter(decision="reroute_route").count() == 20


def test_a_model_may_prefer_a_nearly_as_good_store_for_its_notes(shipment, model):
    add_store("NEAR", notes="The dock is being rebuilt.")
    add_store("NEXT", 17.69)
    model.will_answer(ASSESSMENT)
    model.will_answer({"reasoning": "The nearest has no dock.", "store": "NEXT", "confidence": 0.8})
    step = fail(shipment).steps.get(node="dispatcher")

    assert heading_for(shipment) == "NEXT"
    assert "The dock is being rebuilt." in str(model.requests[1])
    assert (step.source, step.reasoning, step.confidence, step.tokens_in) == (
        "model",
        "The nearest has no dock.",
        0.8,
        120,
    )


@pytest.mark.parametrize(
    ("pick", "objection"),
    [
        ("ATLANTIS", "not one of the usable stores"),
        ("FULL", "unusable: has room for 1"),
        ("WORSE", "it scores"),
        ("TOO-FAR", "cannot be reached before"),
    ],
)
def test_a_bad_pick_is_overruled_on_the_record(shipment, model, pick, objection):
    add_store("NEAR")
    add_store("FULL", 17.78, capacity_units=1)
    add_store("WORSE", 17.45)
    add_store("TOO-FAR", 15)
    model.will_answer(ASSESSMENT)
    model.will_answer({"reasoning": "Trust me.", "store": pick, "confidence": 1})
    step = fail(shipment).steps.get(node="dispatcher")

    assert (heading_for(shipment), step.source, step.overruled) == ("NEAR", "rules", True)
    assert "Trust me." in step.raw_output
    assert objection in log.trail(shipment).get(action="step.dispatcher").details["fallback_reason"]


def test_a_model_that_sees_no_risk_cannot_stop_a_rescue(shipment, model):
    add_store("NEAR")
    model.will_answer(ASSESSMENT | {"risk": "low"})
    model.will_send(429, "{}")

    assert fail(shipment).decision == "reroute_route"


def test_a_hanging_model_costs_one_deadline(shipment, model, configure):
    configure(model_deadline_seconds=1)
    add_store("NEAR")
    model.will_hang()
    run = fail(shipment)

    assert (heading_for(shipment), len(model.requests)) == ("NEAR", 1)
    assert [step.source for step in run.steps.exclude(fallback_reason="")] == ["rules", "rules"]
