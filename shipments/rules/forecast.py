"""Where a load's temperature is heading, and how long its rules will hold."""

from collections.abc import Sequence

import numpy as np

from shipments.rules.background import best_level_c, is_one_reading, tidied
from shipments.rules.causes import Series
from shipments.rules.diagnosis import Diagnosis, Futures
from shipments.rules.exposure import Sample, Tally, Terms
from shipments.rules.outlook import Curve, Outlook, Prospect, course
from shipments.rules.profile import Profile

HISTORY_S = 12 * 3600  # Long enough to hold the last defrost, and the level that the unit kept when it was sound.
MOST_READINGS = 400
RANKED_AT_MINUTES = 150
CASES = 20
HELD_MINUTES = 120
WORN_BY_C, HOVERS_BY_C = 1.5, 0.5
SPILLING_SHARE, SPILLS_ADD_C = 0.1, 0.4
GUST_C, GUST_MINUTES = 3.5, 25
TELLING_FALL_C, TELLING_FALL_MINUTES = 0.8, 45


def thinned(readings: Sequence[Sample]) -> list[Sample]:
    """Few enough to store with a decision, keeping the newest."""
    return list(readings[:: -(len(readings) // MOST_READINGS + 1)][::-1])


def foresee(
    readings: Sequence[Sample], *, tally: Tally, profile: Profile, age_minutes: float, minutes_to_go: float
) -> Prospect:
    """The forecast, and what it would do to the rules before the destination."""
    ago, temps = tidied(readings)
    is_too_soon = len(temps) < 3
    futures = _steady(temps[-1]) if is_too_soon else _diagnosed(ago, temps, profile, readings[-1].ambient_c)
    left = np.maximum(0, _minutes_left(futures, tally, profile) - age_minutes)
    is_safe = left > minutes_to_go
    # A sound unit that hovers about a limit crosses it both ways, so a distant forecast for it is no alarm.
    is_false_alarm = ~futures.is_fault & (is_safe | (left > HELD_MINUTES))
    false_alarm_chance = round(float(futures.chance[is_false_alarm].sum()), 4)

    curves = [_curve(futures, index) for index in _ranked(futures, left, profile, np.array([0.5, 0.9, 0.1]))]
    may_pass = (
        is_too_soon
        or false_alarm_chance > 0.5
        or is_one_reading(temps)
        or _is_a_gust(ago, temps)
        or _is_a_dip(ago, temps, curves[0], profile)
    )
    terms = Terms(profile, max_gap_s=3600, starts_at=0)
    likely, best, worst = (
        course(curve, tally=tally, terms=terms, age_minutes=age_minutes, within_minutes=minutes_to_go)
        for curve in curves
    )
    cases = _ranked(futures, left, profile, (np.arange(CASES) + 0.5) / CASES)
    gaps_s = np.diff([each.at for each in readings[-6:]])
    return Prospect(
        Outlook(curves[0], curves[1], curves[2], may_pass=may_pass),
        likely,
        best.minutes_left,
        worst.minutes_left,
        minutes_left_by_case=[None if is_safe[index] else round(float(left[index]), 1) for index in cases],
        false_alarm_chance=false_alarm_chance,
        reports_every_minutes=round(float(np.median(gaps_s)) / 60, 1) if len(gaps_s) else 0,
    )


def _steady(temp_c: float) -> Futures:
    return Futures(np.ones(1), np.full(1, temp_c), np.full(1, temp_c), np.ones(1), np.zeros(1, bool))


def _diagnosed(ago: Series, temps: Series, profile: Profile, ambient_c: float | None) -> Futures:
    futures = Diagnosis(ago, temps, middle_c=profile.middle_c, ambient_c=ambient_c).futures()
    # A fault too old to show as a change still shows in the level: one that no sound unit keeps, or this one bettered.
    level_c = np.median(futures.settles_at_c[~futures.is_fault])
    held_c = min(level_c, np.quantile(temps[ago <= HELD_MINUTES], 0.25, method="lower"))
    sound_up_to_c = min(best_level_c(ago, temps) + WORN_BY_C, profile.max_c + HOVERS_BY_C)
    is_fault = futures.is_fault | (held_c > sound_up_to_c or level_c < profile.min_c - HOVERS_BY_C)
    # A weak unit that already spills over the band is slow to recover from each door and defrost still to come.
    spills = np.mean(temps[ago < 2 * HELD_MINUTES] > profile.max_c) > SPILLING_SHARE
    return futures._replace(is_fault=is_fault, settles_at_c=futures.settles_at_c + SPILLS_ADD_C * spills * is_fault)


def _is_a_gust(ago: Series, temps: Series) -> bool:
    """Heat this sudden, out of calm, came through a door and not the walls. It counts once it outlasts a door."""
    earlier_c, before_c = (temps[max(0, int(np.sum(ago >= each * GUST_MINUTES)) - 1)] for each in (2, 1))
    return bool(temps[-1] - before_c > GUST_C and before_c - earlier_c < GUST_C / 6)


def _is_a_dip(ago: Series, temps: Series, likely: Curve, profile: Profile) -> bool:
    """The start of a freeze is so steep that a dip of a thermostat's size can pass for it."""
    fall_c = np.median(temps[ago <= max(TELLING_FALL_MINUTES, ago[-3])][:-1]) - temps[-1]
    is_well_inside = 2 * temps[-1] > profile.min_c + profile.middle_c
    return bool(likely.settles_at_c < profile.min_c and is_well_inside and fall_c < TELLING_FALL_C)


def _minutes_left(futures: Futures, tally: Tally, profile: Profile) -> Series:
    """From the newest reading until each future trips a rule. Infinite if it never does."""
    left = np.full(len(futures.chance), np.inf)
    for limit, spent_s in zip(profile.limits, tally.limit_s, strict=True):
        outward = 1 if limit.side == "above" else -1
        now_c, end_c = (outward * (each - limit.limit_c) for each in (futures.now_c, futures.settles_at_c))
        with np.errstate(divide="ignore", invalid="ignore"):  # Only curves that cross the limit are looked up.
            crosses_in = np.log(1 - now_c / end_c) / futures.rate_per_hour * 60
        starts_in = np.where(now_c > 0, 0, np.where(end_c > 0, crosses_in, np.inf))
        ends_in = np.where(end_c >= 0, np.inf, crosses_in)
        trips_in = starts_in + np.maximum(0, limit.minutes - spent_s / 60 * ((now_c > 0) | (not limit.continuous)))
        left = np.minimum(left, np.where(trips_in <= ends_in, trips_in, np.inf))
    return left


def _ranked(futures: Futures, left: Series, profile: Profile, shares: Series) -> list[int]:
    """The futures at some shares of the way from the worst to the best."""
    fading = np.exp(-futures.rate_per_hour * RANKED_AT_MINUTES / 60)
    ahead_c = futures.settles_at_c + (futures.now_c - futures.settles_at_c) * fading
    order = np.lexsort((-np.abs(ahead_c - profile.middle_c), left))
    return [int(each) for each in order[np.searchsorted(np.cumsum(futures.chance[order]), shares)]]


def _curve(futures: Futures, index: int) -> Curve:
    return Curve(
        *(round(float(each[index]), 3) for each in (futures.now_c, futures.settles_at_c, futures.rate_per_hour))
    )
