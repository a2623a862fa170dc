"""Noisy, lagging traces from physics that neither the forecaster nor the benchmark uses."""

from math import exp, inf
from random import Random

import pytest
from msgspec import convert, to_builtins

from benchmarks import rescues
from benchmarks.trips import Trip
from shipments import incidents
from shipments.rules import ranking
from shipments.rules.exposure import Sample, Tally
from shipments.rules.forecast import MOST_READINGS, foresee, thinned
from shipments.rules.outlook import Course, Curve, Outlook, Prospect
from shipments.rules.ranking import Candidate, Weights

MINUTES, AIR_C, LEAK_PER_HOUR = 720, 31, 0.09
SEEDS = range(3)


def trip(seed, *, events=(), every=5, ambient_c=AIR_C, setpoint_c=4.5, swing_c=0.1, errors=None):
    """An event is its first minute, its length, the cooling's power, and the heat that it adds in °C an hour."""
    dice, temp_c, cargo, readings = Random(seed), setpoint_c + 1.5, [], []
    sensed_c = temp_c
    for minute in range(MINUTES):
        power, heat = next(((power, heat) for at, length, power, heat in events if 0 <= minute - at < length), (1, 0))
        temp_c += (LEAK_PER_HOUR * (AIR_C - temp_c) + 1.5 * power * (setpoint_c - temp_c) + heat) / 60
        sawtooth_c = swing_c * power * (minute % 27 / 13 - 1)
        sensed_c += (temp_c + sawtooth_c - sensed_c) * (1 - exp(-1 / 4))
        cargo.append(Sample(minute * 60, temp_c))
        if minute % every == 0:
            reported_c = sensed_c + dice.gauss(0, 0.08) + (errors or {}).get(minute, 0)
            readings.append(Sample(minute * 60, round(reported_c, 1), ambient_c))
    return Trip("", 0, MINUTES, [(km, 2) for km in range(20 + 15 * seed, 600, 60)], cargo, readings)


HARMLESS = {
    "door": {"events": [(300, 15, 1, 12)]},
    "a door by the probe": {"errors": {minute: 9 * exp(-max(0, minute - 315) / 8) for minute in range(300, 360)}},
    "two doors": {"events": [(300, 12, 1, 8), (325, 12, 1, 8)]},
    "defrosts": {"events": [(at, 30, 0, 2) for at in (150, 330, 510)]},
    "a door after a defrost": {"events": [(300, 25, 0, 1), (335, 10, 1, 9)]},
    "cycle": {"setpoint_c": 6, "swing_c": 1},
    "a high reading": {"errors": {300: 5}},
    "a low reading": {"errors": {300: -7}},
    "two bad readings": {"errors": {300: -7, 310: -7}},
    "settles warm": {"events": [(200, inf, 0.5, 0)]},
}
FAILURES = {"dead": (300, inf, 0, 0), "weak": (200, inf, 0.2, 0), "freezing": (300, inf, 1, -14)}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("every", [5, 15])
@pytest.mark.parametrize("what", HARMLESS)
def test_a_safe_load_is_left_alone(what, every, seed):
    safe = trip(seed, every=every, **HARMLESS[what])

    assert (rescues.trips_at(safe), rescues.sentinel(safe)) == (None, None)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("every", "ambient_c"), [(1, AIR_C), (5, None), (15, AIR_C)])
@pytest.mark.parametrize("what", FAILURES)
def test_a_failing_load_docks_before_a_rule_trips(what, every, ambient_c, seed):
    failing = trip(seed, events=[FAILURES[what]], every=every, ambient_c=ambient_c)
    decided_at, docks_at = rescues.sentinel(failing)

    assert FAILURES[what][0] < decided_at < docks_at < rescues.trips_at(failing)


def seen(readings):
    tally = Tally.empty(rescues.TERMS.profile)
    tally.add(readings, rescues.TERMS)
    return foresee(readings, tally=tally, profile=rescues.TERMS.profile, age_minutes=0, minutes_to_go=600)


def test_a_rise_is_doubted_more_when_a_defrost_is_due():
    def doubt(*defrosts_at):
        readings = trip(0, events=[(at, 30, 0, 0.3) for at in defrosts_at]).readings
        return seen([each for each in readings if each.at <= 635 * 60]).false_alarm_chance

    assert doubt(120, 360, 600) > doubt(600)


@pytest.mark.parametrize("minutes", [[0], [0, 5], [0, 0.1, 0.2], [0, 60, 120], [0, 5, 10, 400], [0, 200, 400, 600]])
def test_few_or_scattered_readings_still_give_a_forecast(minutes):
    prospect = seen([Sample(each * 60, 9) for each in minutes])

    assert prospect.outlook.likely.now_c == pytest.approx(9, abs=0.2)


@pytest.mark.parametrize(("nearing_minutes", "diverts"), [(40, False), (0, True)])
def test_a_doubt_is_waited_out_while_the_store_is_ahead_but_not_once_it_is_behind(nearing_minutes, diverts):
    level = Curve(9, 9, 0)
    doubtful = Prospect(Outlook(level, level, level, may_pass=False), Course([0], [0], [90]), None, 90, [90], 0.1)
    options = ranking.score([Candidate("S", "", "", 35, 55, 10, [], nearing_minutes=nearing_minutes)], doubtful.likely)
    verdict = ranking.decide(options, pick=None, weights=Weights(0.5, 0.3, 0.2), prospect=doubtful, minutes_to_go=600)

    assert bool(verdict.store) == diverts


def test_a_forecast_stored_without_its_chances_still_loads():
    stored = to_builtins(seen(trip(0).readings))
    names = ("outlook", "likely", "minutes_left_at_best", "minutes_left_at_worst")

    assert convert({name: stored[name] for name in names}, Prospect).false_alarm_chance == 0


def test_thinning_keeps_the_newest_reading():
    readings = [Sample(second, 5) for second in range(5000)]

    assert (thinned(readings)[-1], len(thinned(readings)) <= MOST_READINGS) == (readings[-1], True)


def test_the_benchmark_reassesses_as_often_as_an_incident_does():
    assert incidents.REASSESS_AFTER.total_seconds() == rescues.REASSESS_AFTER_S
    assert incidents.REASSESS_ON_CHANGE_C == rescues.REASSESS_ON_CHANGE_C
