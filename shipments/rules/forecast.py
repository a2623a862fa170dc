"""Where a load's temperature is heading.

A change in a reefer makes the cargo approach a new level exponentially. The fit tries every moment at which such a
change could have begun, and every rate, and weighs each by how well it explains the readings. The spread of the
likely ones is the uncertainty.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from shipments.rules.exposure import Sample, Tally, Terms
from shipments.rules.outlook import Curve, Outlook, Prospect, course
from shipments.rules.profile import Profile

Series = NDArray[np.float64]

HISTORY_S = 5 * 3600
BIN_MINUTES = 5
WINDOWS_MINUTES = (180, 120, 80, 50)
RATES_PER_HOUR = np.geomspace(0.04, 4, 15)
QUIETEST_SENSOR_C = 0.04
FURTHEST_DRIFT_C = 40
RANKED_AT_MINUTES = 150
SPIKE_C = 2
# A door or a defrost warms the cargo just as a failure does, but never for three of these in a row.
STRETCHES_MINUTES = (16, 21, 28, 40)
LONGEST_PASSING_WARMTH_MINUTES = 80
LONGEST_PASSING_HEAT_MINUTES = 20  # More than 2 °C above the band.
LEAST_SHARE_OF_A_RISE = 0.22
TELLING_RISE_C = 1.3
TELLING_FALL_C = 0.8


def forecast(samples: Sequence[Sample], profile: Profile) -> Outlook:
    minutes, temps = _binned(samples)
    if len(temps) < 3:
        level = Curve(float(temps[-1]), float(temps[-1]), 0)
        return Outlook(level, level, level, may_pass=True)

    temps = _without_spikes(temps)
    usual_c, noise_c = _usual(minutes, temps, profile)
    for window in WINDOWS_MINUTES:  # The longest stretch that one change explains; an old door is no part of it.
        first = min(int(np.searchsorted(minutes, -window)), max(0, len(temps) - 4))
        fit = _Fit(minutes[first:], temps[first:], noise_c, samples[-1].ambient_c)
        if fit.error_c <= 1.3 * noise_c:
            break
    coldest, likely, warmest = (_tamed(fit.curve(share), usual_c, profile) for share in (0.1, 0.5, 0.9))

    is_warm = likely.settles_at_c > profile.middle_c
    may_pass = _is_one_reading(temps, noise_c) or (
        _rise_may_pass(minutes, temps, noise_c, profile)
        if is_warm
        else _fall_may_pass(temps, usual_c, noise_c, profile)
    )
    best, worst = (coldest, warmest) if is_warm else (warmest, coldest)
    return Outlook(likely, best, worst, may_pass=bool(may_pass))


def _binned(samples: Sequence[Sample]) -> tuple[Series, Series]:
    """Minutes before the newest reading, and temperatures, at most one for each five minutes."""
    minutes = np.array([(each.at - samples[-1].at) / 60 for each in samples])
    temps = np.array([each.temp_c for each in samples], dtype=float)
    edges = np.flatnonzero(np.diff(np.ceil(minutes / BIN_MINUTES - 0.01))) + 1
    if len(edges) + 1 == len(temps):
        return minutes, temps
    return tuple(np.array([np.median(part) for part in np.split(each, edges)]) for each in (minutes, temps))  # type: ignore[return-value]


def _without_spikes(temps: Series) -> Series:
    middle = np.median(np.lib.stride_tricks.sliding_window_view(np.pad(temps, 1, "edge"), 3), axis=1)
    return np.where(np.abs(temps - middle) > SPIKE_C, middle, temps)


def _is_one_reading(temps: Series, noise_c: float) -> bool:
    """The newest reading has moved, and the one before it gave no sign."""
    step, before = temps[-1] - temps[-2], temps[-2] - temps[-3]
    return bool(abs(step) > max(4 * noise_c, 0.6) and before / step < 0.15)


def _rise_may_pass(minutes: Series, temps: Series, noise_c: float, profile: Profile) -> bool:
    each_minute = np.interp(np.arange(max(minutes[0], -3 * LONGEST_PASSING_WARMTH_MINUTES), 1), minutes, temps)
    if temps[-1] > profile.max_c and np.sum(each_minute > profile.max_c) > LONGEST_PASSING_WARMTH_MINUTES:
        return False
    if temps[-1] < each_minute[-30:].max() - noise_c:
        return True  # It has turned.
    if np.sum(each_minute[-60:] > profile.max_c + 2) > LONGEST_PASSING_HEAT_MINUTES:
        return False
    for stretch in STRETCHES_MINUTES:
        rises = np.diff(np.interp(np.arange(-3, 1) * stretch, minutes, temps))
        is_telling = rises.sum() >= max(TELLING_RISE_C, 4 * noise_c)
        if is_telling and rises.min() >= rises.sum() * LEAST_SHARE_OF_A_RISE:
            return False
    return True


def _fall_may_pass(temps: Series, usual_c: float, noise_c: float, profile: Profile) -> bool:
    """Nothing harmless chills cargo, except its thermostat and the pull-down after loading."""
    has_fallen = usual_c - temps[-1] >= max(TELLING_FALL_C, 3 * noise_c) and temps[-1] < profile.middle_c - 0.3
    return not (has_fallen or temps[-1] < profile.min_c)


def _usual(minutes: Series, temps: Series, profile: Profile) -> tuple[float, float]:
    """The level that this load keeps, and how far noise and its thermostat move it in the ordinary way."""
    earlier = temps[: max(3, int(np.searchsorted(minutes, -40)))]
    steps = np.diff(earlier, 2)
    jitter = np.median(np.abs(steps)) / 1.65
    # Half the usual change over a quarter of an hour takes in a cycle, which is smooth from reading to reading.
    swing = np.quantile(np.abs(earlier[3:] - earlier[:-3]), 0.4) if len(earlier) > 8 else 0
    return float(np.median(earlier)), float(max(QUIETEST_SENSOR_C, jitter, swing))


class _Fit:
    def __init__(self, minutes: Series, temps: Series, noise_c: float, ambient_c: float | None) -> None:
        onsets = np.arange(minutes[0], -1, 2.5)
        onset, self.rate = (each.ravel() for each in np.meshgrid(onsets, RATES_PER_HOUR))
        shape = 1 - np.exp(-self.rate[:, None] * np.maximum(0, minutes - onset[:, None]) / 60)
        centred = shape - shape.mean(axis=1, keepdims=True)
        drift = centred @ (temps - temps.mean()) / np.maximum((centred**2).sum(axis=1), 1e-12)
        # Cargo cannot warm past the air around it.
        most = FURTHEST_DRIFT_C if ambient_c is None else max(ambient_c + 5 - temps[0], 5)
        drift = np.clip(drift, -FURTHEST_DRIFT_C, most)
        before = temps.mean() - drift * shape.mean(axis=1)
        squares = ((before[:, None] + drift[:, None] * shape - temps) ** 2).sum(axis=1)

        self.error_c = float(np.sqrt(squares.min() / len(temps)))
        # Doubled, because neighbouring errors are not independent.
        self.weight = np.exp((squares.min() - squares) / (4 * max(noise_c, self.error_c) ** 2))
        self.now_c, self.settles_at_c = before + drift * shape[:, -1], before + drift

    def curve(self, share: float) -> Curve:
        ahead = self.settles_at_c + (self.now_c - self.settles_at_c) * np.exp(-self.rate * RANKED_AT_MINUTES / 60)
        index = self._at_share(ahead, share)
        return Curve(*(round(float(each[index]), 3) for each in (self.now_c, self.settles_at_c, self.rate)))

    def _at_share(self, values: Series, share: float) -> int:
        order = np.argsort(values)
        return int(order[np.searchsorted(np.cumsum(self.weight[order]), share * self.weight.sum())])


def _tamed(curve: Curve, usual_c: float, profile: Profile) -> Curve:
    """A load on its way back to its usual level is taken to stop there, and not to sail on out of the other side."""
    home_c = profile.middle_c if profile.side_of(usual_c) else usual_c
    if curve.settles_at_c < curve.now_c:
        home_c = min(home_c, profile.middle_c)
    if (curve.now_c - home_c) * (curve.settles_at_c - home_c) >= 0:
        return curve
    return Curve(curve.now_c, home_c, round(curve.slope_c_per_hour / (home_c - curve.now_c), 3))


def foresee(
    readings: Sequence[Sample], *, tally: Tally, profile: Profile, age_minutes: float, minutes_to_go: float
) -> Prospect:
    """The forecast, and what it would do to the rules before the destination."""
    outlook, terms = forecast(readings, profile), Terms(profile, max_gap_s=3600, starts_at=0)
    likely, best, worst = (
        course(curve, tally=tally, terms=terms, age_minutes=age_minutes, within_minutes=minutes_to_go)
        for curve in (outlook.likely, outlook.best, outlook.worst)
    )
    return Prospect(outlook, likely, best.minutes_left, worst.minutes_left)
