import pytest
from hypothesis import given
from hypothesis import strategies as st

from shipments.rules import ranking, travel
from shipments.rules.exposure import Sample, Tally, Terms
from shipments.rules.forecast import forecast, minutes_until_trip, risk_index
from shipments.rules.geometry import Point, between, distance_km
from shipments.rules.profile import Limit, Profile
from shipments.rules.ranking import Candidate, Decision, Weights

PROFILE = Profile(2, 8, (Limit("above", 10, 45),))
WEIGHTS = Weights(0.5, 0.3, 0.2)


def minutes_left(temps, every=5, ambient_c=34):
    samples = [Sample(index * every * 60, temp, ambient_c) for index, temp in enumerate(temps)]
    tally, terms = Tally.empty(PROFILE), Terms(PROFILE, 1800, 0)
    tally.add(samples, terms)
    return minutes_until_trip(forecast(samples, PROFILE), tally=tally, terms=terms, within_minutes=1000)


@pytest.mark.parametrize("ambient_c", [34, None])
@pytest.mark.parametrize("every", [0.2, 5, 30])
def test_a_steady_rise_is_forecast_at_any_interval(every, ambient_c):
    two_degrees_an_hour = [8 - back * every / 30 for back in range(200, -1, -1)]

    assert minutes_left(two_degrees_an_hour, every, ambient_c) == pytest.approx(60 + 45, abs=8)


def test_a_load_that_is_cooling_again_is_forecast_to_recover():
    assert minutes_left([10.5, 10.1, 9.7, 9.3, 9.0]) is None


def test_time_already_spent_beyond_a_limit_is_not_available_again():
    assert minutes_left([11] * 7) == 15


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
    options = ranking.score(stores, minutes_left=left)
    verdict = ranking.decide(options, pick=pick, weights=WEIGHTS, minutes_left=left, minutes_to_go=to_go)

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
