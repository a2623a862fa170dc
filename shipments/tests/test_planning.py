from math import exp, sin

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shipments.rules import ranking, travel
from shipments.rules.exposure import Sample, Tally, Terms
from shipments.rules.forecast import foresee
from shipments.rules.geometry import Point, between, distance_km
from shipments.rules.outlook import Course, Curve, Outlook, Prospect, risk_index
from shipments.rules.profile import Limit, Profile
from shipments.rules.ranking import Candidate, Decision, Weights

PROFILE = Profile(2, 8, (Limit("above", 10, 45), Limit("below", -0.5, 60)))
WEIGHTS = Weights(0.5, 0.3, 0.2)


def ahead(temps, every=5, ambient_c=34):
    samples = [Sample(index * every * 60, temp, ambient_c) for index, temp in enumerate(temps)]
    tally = Tally.empty(PROFILE)
    tally.add(samples, Terms(PROFILE, 1800, 0))
    return foresee(samples, tally=tally, profile=PROFILE, age_minutes=0, minutes_to_go=1000)


@pytest.mark.parametrize("ambient_c", [34, None])
@pytest.mark.parametrize("every", [0.2, 5, 15])
def test_a_dead_unit_is_forecast_at_any_interval(every, ambient_c):
    minutes = [index * every - 120 for index in range(int(195 / every) + 1)]
    seen = ahead([34 - 29 * exp(-0.08 * max(0, each) / 60) for each in minutes], every, ambient_c)

    assert not seen.outlook.may_pass
    assert seen.minutes_left_at_worst <= seen.minutes_left == pytest.approx(142 + 45 - 75, abs=20)


def test_a_unit_stuck_on_is_forecast_while_the_cargo_is_in_band():
    seen = ahead([5] * 24 + [-12 + 17 * exp(-1.3 * each / 60) for each in (2.5, 5, 7.5)], every=2.5)

    assert not seen.outlook.may_pass
    assert seen.likely.trips_in == [None, pytest.approx(18 + 60 - 7.5, abs=10)]


@pytest.mark.parametrize(
    "temps",
    [
        [6] * 24 + [7, 8, 9],
        [6] * 24 + [6.4, 6.8, 7.2, 7.6, 8, 8.4],
        [6] * 24 + [14],
        [6] * 24 + [-3],
        [7.4 + 0.6 * sin(each) for each in range(40)],
        [7.6 - 2.6 * exp(-each / 8) for each in range(30)],
        [6] * 24 + [10.5, 10.1, 9.7, 9.3, 9.0],
    ],
    ids=["door", "defrost", "high glitch", "low glitch", "thermostat", "settling warm", "recovering"],
)
def test_what_is_not_a_failure_diverts_nothing(temps):
    seen, store = ahead(temps), Candidate("S", "", "", 10, 30, 10, [])

    assert (
        ranking.decide(
            ranking.score([store], seen.likely), pick=None, weights=WEIGHTS, prospect=seen, minutes_to_go=1000
        ).store
        is None
    )


def test_time_already_spent_beyond_a_limit_is_not_available_again():
    assert ahead([11] * 7).minutes_left == 15


def prospect_of(left, at_best=0):
    level = Curve(9, 9, 0)
    return Prospect(Outlook(level, level, level, may_pass=False), Course([0], [0.5], [left]), at_best, left)


@pytest.mark.parametrize(("store_minutes", "decision"), [(30, Decision.CONTINUE), (170, Decision.REROUTE)])
def test_an_unclear_failure_is_watched_only_while_a_store_stays_in_reach(store_minutes, decision):
    unclear = prospect_of(200, at_best=None)
    options = ranking.score([Candidate("S", "", "", 10, store_minutes, 10, [])], unclear.likely)

    assert ranking.decide(options, pick=None, weights=WEIGHTS, prospect=unclear, minutes_to_go=900).decision == decision


def test_a_hazard_on_the_way_is_a_warning_and_one_beside_it_is_not():
    zones = [travel.Zone(name, "flood", Point(lat, 2), 55.6, 1) for name, lat in [("On it", 0), ("Beside it", 1)]]
    [(zone, km)] = travel.hazards_ahead([Point(0, 0), Point(0, 4)], zones)

    assert (zone.name, km) == ("On it", pytest.approx(167 * 1.15, abs=3))


def test_the_risk_index():
    assert risk_index(out_of_band=True, severity=0, in_hazard_zone=False) == 0.45
    assert risk_index(out_of_band=False, severity=1, in_hazard_zone=True) == 0.55


def test_distances_and_lines_cross_the_date_line_the_short_way():
    west, east = Point(0, 179.5), Point(0, -179.5)

    assert distance_km(west, east) == pytest.approx(111.2, abs=0.1)
    assert abs(between(west, east, 0.5).lng) == 180


def test_a_hazard_slows_only_the_part_of_the_way_inside_it():
    path, flood = [Point(0, 0), Point(0, 2)], travel.Zone("Flood", "flood", Point(0, 0), 111.2, severity=1)
    clear = travel.driving_minutes(path, road_kmh=50, zones=[])

    assert travel.driving_minutes(path, road_kmh=50, zones=[flood]) == pytest.approx(clear * 1.5, rel=0.02)


def test_the_way_to_a_store_follows_the_route_in_either_direction():
    route = [Point(0, 0), Point(0.2, 1), Point(0, 2)]
    start, end = Point(0, 0.1), Point(0, 1.9)

    assert travel.way_to(end, position=start, route=route) == [start, route[1], end]
    assert travel.way_to(start, position=end, route=route) == [end, route[1], start]


trips = st.lists(st.tuples(st.floats(0, 600), st.floats(0, 1000)), max_size=6)


@given(trips, st.none() | st.floats(0, 600), st.floats(0, 900), st.sampled_from([None, "0", "3", "invented"]))
def test_no_pick_sends_a_load_past_a_store_that_it_could_reach(trips, left, to_go, pick):
    stores = [Candidate(str(index), "", "", 1, minutes, cost, []) for index, (minutes, cost) in enumerate(trips)]
    options = ranking.score(stores, prospect_of(left).likely)
    verdict = ranking.decide(options, pick=pick, weights=WEIGHTS, prospect=prospect_of(left), minutes_to_go=to_go)

    assert all(0 <= option.total(WEIGHTS) <= 1 for option in options)
    if left is None or left > to_go:
        assert (verdict.decision, verdict.store) == (Decision.CONTINUE, None)
    elif any(store.minutes < left for store in stores):
        assert verdict.decision == Decision.REROUTE
        assert verdict.store.minutes < left
    elif verdict.store:
        assert verdict.store.minutes == min(store.minutes for store in stores) < to_go
    else:
        assert all(store.minutes >= to_go for store in stores)
