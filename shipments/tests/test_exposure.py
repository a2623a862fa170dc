import pytest
from hypothesis import given
from hypothesis import strategies as st

from shipments.rules.exposure import Sample, Tally, Terms
from shipments.rules.profile import Limit, Profile

VACCINE = Profile(
    2, 8, (Limit("above", 10, 45), Limit("above", 8, 180, continuous=False), Limit("below", -0.5, 60, inclusive=True))
)
TERMS = Terms(VACCINE, max_gap_s=1800, starts_at=0)


def count(temps, every=5, first_minute=0):
    tally = Tally.empty(VACCINE)
    samples = [
        Sample((first_minute + index * every) * 60, temp) for index, temp in enumerate(temps) if temp is not None
    ]
    return tally, tally.add(samples, TERMS).episodes


def tripped(*args, **kwargs):
    return [at is not None for at in count(*args, **kwargs)[0].tripped_at]


def test_the_newest_reading_adds_no_time_yet():
    assert count([9] * 13)[0].above_s == 60 * 60


def test_the_band_includes_its_limits_but_its_top_is_trouble():
    tally, episodes = count([2.0, 8.0, 8.0])

    assert (tally.above_s, tally.below_s, episodes, tally.troubled) == (0, 0, [], True)


def test_the_rest_of_a_long_gap_is_unknown():
    tally, _ = count([9, 5], every=100)

    assert (tally.above_s, tally.unknown_s) == (30 * 60, 70 * 60)


@pytest.mark.parametrize(("first_minute", "unknown"), [(30, 0), (90, 90)])
def test_a_late_first_reading_leaves_unknown_time(first_minute, unknown):
    assert count([5], first_minute=first_minute)[0].unknown_s == unknown * 60


def test_an_hourly_tracker_trips_the_freeze_rule():
    assert tripped([-10, -10], every=60) == [False, False, True]
    assert tripped([-10, 5], every=60) == [False, False, False]


def test_a_rule_trips_on_reaching_its_minutes():
    assert tripped([-0.5] * 12 + [5]) == [False, False, True]
    assert tripped([-0.5] * 11 + [5]) == [False, False, False]
    assert tripped([10] * 20) == [False, False, False]


def test_a_continuous_rule_starts_again_and_a_cumulative_one_does_not():
    assert tripped(([11] * 8 + [5]) * 5) == [False, True, False]


def test_flapping_is_one_excursion_that_ends_when_the_cargo_came_back():
    _, [episode] = count([7.9, 8.1, 7.9, 8.3] + [7.9] * 7)

    assert (episode.started_at, episode.ended_at, episode.peak_c) == (5 * 60, 20 * 60, 8.3)
    assert count([8.1] + [7.9] * 6)[1][0].ended_at is None


def test_a_swing_from_warm_to_cold_is_two_excursions():
    assert [(each.kind, each.ended_at) for each in count([9, 1])[1]] == [("high", 300), ("low", None)]


def test_trouble_ends_after_45_steady_minutes():
    assert [count([9] + [5] * steady)[0].troubled for steady in (9, 10)] == [True, False]


@pytest.mark.parametrize(
    ("temps", "mkt_c"), [([2, 8], 5.536), ([5] * 54 + [14] * 18, 8.285), ([-5] * 12 + [5] * 60, 3.99), ([4], 4)]
)
def test_mean_kinetic_temperature(temps, mkt_c):
    assert count(temps, every=20)[0].mkt_c == pytest.approx(mkt_c, abs=0.005)


def test_one_wild_position_is_dropped_and_two_that_agree_are_believed():
    tally, latitudes = Tally.empty(VACCINE), []
    for index, lat in enumerate([18, 40, 18.01, 30, 30.01]):
        tally.add([Sample(index * 300, 5, None, lat, 74)], TERMS)
        latitudes.append(tally.fix.lat)

    assert latitudes == [18, 18, 18.01, 18.01, 30.01]
    assert tally.count == 5


@given(st.dictionaries(st.integers(0, 600), st.sampled_from([-2, -0.5, 1.9, 2, 5, 8, 8.1, 10, 12]), min_size=1))
def test_the_totals_equal_a_count_made_minute_by_minute(temps):
    tally = Tally.empty(VACCINE)
    tally.add([Sample(minute * 60, temps[minute]) for minute in sorted(temps)], TERMS)

    standing = []
    for minute in range(min(temps), max(temps)):
        read_at = max(at for at in temps if at <= minute)
        standing.append(temps[read_at] if minute - read_at < 30 else None)
    known = [temp for temp in standing if temp is not None]
    assert tally.above_s / 60 == sum(temp > 8 for temp in known)
    assert tally.below_s / 60 == sum(temp < 2 for temp in known)
    assert tally.unknown_s / 60 == standing.count(None) + (min(temps) if min(temps) > 30 else 0)
