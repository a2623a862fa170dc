import pytest
from django.core.exceptions import ValidationError
from django.db import DatabaseError, transaction

from agents.runs import runs_about
from shipments import stores
from shipments.models import Reading, Shipment, SimulatedTruck, Warehouse
from shipments.simulator import fleet, physics
from shipments.telemetry import health
from tests.cold_chain import add_shipment, post, reload
from tests.payloads import trace
from tests.workers import work

REEFER = physics.Reefer(leak_per_hour=0.08, cooling_per_hour=1.2, setpoint_c=5)
FAIR = physics.weather(rain=0, flooded=False)


@pytest.fixture(autouse=True)
def unpaced(configure):
    configure(sim_step_pause_seconds=0)


def add(scenario, seed=1):
    return fleet.add_truck(scenario=scenario, seed=seed, actor="tester")


def drive(ticks):
    for _ in range(ticks):
        fleet.tick()
        work()
        health.review_trackers()


def temps(shipment):
    return list(Reading.objects.of(shipment).values_list("temp_c", flat=True))


def test_the_thermal_law():
    flood, dead = physics.weather(rain=0.62, flooded=True), physics.Reefer(0.08, 0, 5)

    assert REEFER.temp_c_after(6000, now_c=5, outside=FAIR) == pytest.approx(6.81, abs=0.005)
    assert REEFER.temp_c_after(6000, now_c=5, outside=flood) == pytest.approx(9.96, abs=0.005)
    assert dead.temp_c_after(34, now_c=6.8, outside=FAIR) == pytest.approx(8, abs=0.01)


@pytest.mark.parametrize(
    ("scenario", "cause"),
    [("monsoon_flood", "weather"), ("dead_compressor", "cooling_failure"), ("stuck_on", "cooling_stuck_on")],
)
def test_a_failing_truck_is_diverted_docks_and_comes_back_into_its_band(vaccine, scenario, cause):
    shipment = add(scenario)
    drive(45)

    assert (reload(shipment).journey, temps(shipment)[-1]) == ("staged", pytest.approx(5, abs=1))
    assert runs_about(shipment).last().steps.get(node="environment").output["assessment"]["cause"] == cause
    assert not fleet.on_the_road().exists()


def test_an_open_door_is_an_excursion_but_no_reason_to_divert(vaccine):
    shipment = add("door_open")
    drive(30)

    assert reload(shipment).exposure().minutes_above > 0
    assert (reload(shipment).condition, reload(shipment).journey) == ("ok", "in_transit")


def test_a_silent_tracker_alarms_and_diverts_nothing(vaccine):
    shipment = add("silent_tracker")
    drive(35)

    assert [alarm.kind for alarm in shipment.alarms.exclude(cleared_at=None)] == ["silent"]
    assert (reload(shipment).journey, reload(shipment).exposure().minutes_unknown) == ("in_transit", 125)


def test_an_uneventful_trip_is_delivered_whatever_the_tick(vaccine, configure):
    configure(sim_tick_minutes=90)
    shipment = add("uneventful")
    drive(14)

    assert (reload(shipment).journey, reload(shipment).condition) == ("delivered", "ok")
    assert not runs_about(shipment).exists()


def test_a_seed_gives_the_same_readings_at_any_tick(vaccine, configure):
    first = add("uneventful", seed=7)
    drive(8)
    configure(sim_tick_minutes=60)
    again, other = add("uneventful", seed=7), add("uneventful", seed=8)
    drive(2)

    assert temps(first)[:24] == temps(again) != temps(other)


def test_the_clock_stands_while_stopped_and_crawls_while_a_run_is_open(vaccine):
    shipment = add("monsoon_flood")

    def minutes_per_tick():
        before = reload(shipment).now
        fleet.tick()
        return (reload(shipment).now - before).total_seconds() / 60

    fleet.set_running(False, actor="tester")
    assert minutes_per_tick() == 0
    fleet.set_running(True, actor="tester")
    while not runs_about(shipment).exists():
        assert minutes_per_tick() == 15
    assert minutes_per_tick() == 1


def test_real_and_simulated_loads_never_mix(shipment):
    simulated = add("monsoon_flood")

    with pytest.raises(DatabaseError), transaction.atomic():
        Shipment.objects.filter(pk=shipment.pk).update(simulated=True, simulated_now=simulated.now)
    with pytest.raises(ValidationError, match="simulated device"):
        add_shipment("BORROWER", devices=[simulated.code], left_minutes_ago=None)
    assert "simulator" in post(trace(simulated.code, [5], start=simulated.now)).rejected[0].reason

    drive(25)
    bhor = Warehouse.objects.filter(code="SIM-BHOR")
    assert [stores.with_free_units(bhor, simulated=each).get().free_units for each in (True, False)] == [49_600, 50_000]


def test_a_replay_at_another_speed_is_a_new_shipment_with_the_same_readings(api, vaccine):
    first = api.post("/api/v1/simulation/shipments/", {"scenario": "uneventful", "speed": "fast"}).data["code"]
    second = api.post("/api/v1/simulation/replay/", {"shipment": first}).data["code"]
    SimulatedTruck.objects.filter(shipment__code=second).update(speed="slow")
    fleet.tick()
    api.post("/api/v1/simulation/stop/", {"shipment": first})
    for _ in range(11):
        fleet.tick()

    temps = [
        [each["temp_c"] for each in api.get(f"/api/v1/shipments/{code}/readings/").data["results"]]
        for code in (first, second)
    ]
    assert len(temps[0]) == 12
    assert temps[0] == temps[1]
