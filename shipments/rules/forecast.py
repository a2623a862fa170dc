"""Where a load's temperature is heading, and how long that leaves."""

from collections.abc import Sequence
from copy import deepcopy
from itertools import combinations
from math import exp
from statistics import median

from msgspec import Struct

from shipments.rules.exposure import Sample, Tally, Terms
from shipments.rules.profile import Profile

TREND_WINDOW_S = 30 * 60
MOST_TREND_POINTS = 40
FLAT_C_PER_HOUR = 0.1
# How far a drift is assumed to go when there is no outside temperature to head for.
ASSUMED_RISE_C = 20
ASSUMED_FALL_C = 10
STEP_MINUTES = 2
HORIZON_MINUTES = 72 * 60


class Forecast(Struct, frozen=True):
    now_c: float
    slope_c_per_hour: float
    settles_at_c: float
    rate_per_hour: float

    def temp_c_after(self, minutes: float) -> float:
        return approach(self.now_c, settles_at_c=self.settles_at_c, rate_per_hour=self.rate_per_hour, minutes=minutes)


def approach(now_c: float, *, settles_at_c: float, rate_per_hour: float, minutes: float) -> float:
    """The exact solution of Newton's law of cooling, right for a step of any length."""
    return settles_at_c + (now_c - settles_at_c) * exp(-rate_per_hour * minutes / 60)


def forecast(samples: Sequence[Sample], profile: Profile) -> Forecast:
    """Continue the recent trend. Medians keep one bad reading from setting it."""
    newest = samples[-1]
    recent = [each for each in samples if newest.at - each.at <= TREND_WINDOW_S]
    recent = recent if len(recent) >= 5 else list(samples[-5:])
    recent = recent[:: -(len(recent) // MOST_TREND_POINTS + 1)]  # Thinned, newest first.
    slopes = [(a.temp_c - b.temp_c) / (a.at - b.at) * 3600 for a, b in combinations(recent, 2)]
    slope = median(slopes) if slopes else 0.0
    now_c = median(each.temp_c + slope * (newest.at - each.at) / 3600 for each in recent[:3])

    if abs(slope) < FLAT_C_PER_HOUR:
        return Forecast(round(now_c, 2), 0, round(now_c, 2), 0)
    target_c = _heading_for(now_c, slope, newest.ambient_c, profile)
    return Forecast(round(now_c, 2), round(slope, 2), round(target_c, 2), round(slope / (target_c - now_c), 4))


def _heading_for(now_c: float, slope: float, ambient_c: float | None, profile: Profile) -> float:
    if (profile.middle_c - now_c) * slope > 0:
        return profile.middle_c  # The unit is winning.
    if ambient_c is not None and (ambient_c - now_c) * slope > 0:
        return ambient_c  # The cautious case: the unit does nothing at all.
    return now_c + ASSUMED_RISE_C if slope > 0 else max(now_c - ASSUMED_FALL_C, -200.5)


def minutes_until_trip(outlook: Forecast, *, tally: Tally, terms: Terms, within_minutes: float) -> float | None:
    """From the newest reading. The forecast is counted by the same code as real readings."""
    if tally.newest is None:
        return None
    start, future = tally.newest.at, deepcopy(tally)
    future.newest = Sample(start, outlook.now_c)
    future.tripped_at = [None] * len(future.tripped_at)  # A tripped rule that is still being broken leaves no time.
    for minutes in range(STEP_MINUTES, int(min(within_minutes, HORIZON_MINUTES)) + 2 * STEP_MINUTES, STEP_MINUTES):
        future.add([Sample(start + minutes * 60, outlook.temp_c_after(minutes))], terms)
        if tripped := [at for at in future.tripped_at if at is not None]:
            return (min(tripped) - start) / 60
    return None


def risk_index(*, out_of_band: bool, severity: float, in_hazard_zone: bool) -> float:
    """For display. It decides nothing: it rates a dead unit in fine weather below healthy cargo in a flood."""
    return round(0.45 * out_of_band + 0.35 * severity + 0.20 * in_hazard_zone, 2)
