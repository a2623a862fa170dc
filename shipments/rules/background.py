"""Tidies a probe's readings, and measures how they vary when nothing is happening."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from shipments.rules.causes import DEFROST_TIMERS_HOURS, Series
from shipments.rules.exposure import Sample

# The newest readings are kept apart, because cargo can freeze within minutes.
BIN_EDGES_MINUTES = np.r_[1.9:10:2, 14.9:1440:5]
SPIKE_C = 2
QUIETEST_PROBE_C = 0.04
CYCLES_MINUTES = 1 / np.linspace(1 / 70, 1 / 12, 90)
CYCLE_KEEPS_TIME_MINUTES = 150
FEWEST_FOR_A_CYCLE = 10
DEFROST_RISE_MINUTES, DEFROST_RISE_C = 28, 1.2
RISING_SHARE = 0.1  # Of any trip, by doors and defrosts.
LOADING_MINUTES, LEVEL_HOLDS_MINUTES = 45, 75
MISFIT_SHARE = 0.08  # No table of causes matches a steep change exactly.


def tidied(samples: Sequence[Sample]) -> tuple[Series, Series]:
    """Minutes before the newest reading, and temperatures: a few minutes to each, and without past spikes."""
    ago = np.array([(samples[-1].at - each.at) / 60 for each in samples])
    temps = np.array([each.temp_c for each in samples], dtype=float)
    kept = np.abs(temps - _running_median(temps, 1)) <= SPIKE_C
    _, bins, counts = np.unique(-np.searchsorted(BIN_EDGES_MINUTES, ago[kept]), return_inverse=True, return_counts=True)
    return np.bincount(bins, ago[kept]) / counts, np.bincount(bins, temps[kept]) / counts


def is_one_reading(temps: Series) -> bool:
    """The newest reading has jumped, and the one before it gave no sign."""
    step, before = temps[-1] - temps[-2], temps[-2] - temps[-3]
    return bool(abs(step) > max(4 * _jitter_c(temps[:-1]), 0.6) and before / step < 0.15)


def noise_covariance(ago: Series, temps: Series) -> Series:
    """Of the probe's jitter and the thermostat's cycle."""
    cycle, cycle_minutes = _cycle(ago, temps)
    apart = np.abs(ago[:, None] - ago)
    in_step = np.cos(2 * np.pi * apart / cycle_minutes) * np.exp(-apart / CYCLE_KEEPS_TIME_MINUTES)
    misfit_c = MISFIT_SHARE * np.diff(temps, prepend=temps[0])
    # The cycle stops with the compressor, so some of it counts as jitter.
    of_cycle = np.var(cycle) * (in_step + 0.1 * np.eye(len(ago)))
    return np.asarray(of_cycle + np.diag(_jitter_c(temps - cycle) ** 2 + misfit_c**2))


def defrost_odds(ago: Series, temps: Series, onsets_ago: Series) -> Series:
    """How much likelier than usual a defrost is at each onset. One on a timer left a rise a whole period earlier."""

    def rise_c(starts_ago: Series) -> Series:
        return np.interp(DEFROST_RISE_MINUTES - starts_ago, -ago, temps) - np.interp(-starts_ago, -ago, temps)

    hours, shares = np.array(list(DEFROST_TIMERS_HOURS.items())).T
    earlier = onsets_ago[:, None] + hours * 60
    rises, calm_c = rise_c(earlier), max(0.15, 1.5 * float(np.median(np.abs(rise_c(ago)))))
    spread_c = np.hypot(calm_c, DEFROST_RISE_C / 2.5)
    log_calm = ((rises - DEFROST_RISE_C) / spread_c) ** 2 / 2 - (np.maximum(rises, 0) / calm_c) ** 2 / 2
    odds = 1 / (RISING_SHARE + (1 - RISING_SHARE) * spread_c / calm_c * np.exp(np.minimum(log_calm, 20)))
    unseen = (earlier > ago[0]) | (np.interp(DEFROST_RISE_MINUTES - earlier, -ago, -np.gradient(ago)) > 20)
    return np.asarray(np.where(unseen, 1, odds) @ shares + 1 - shares.sum())


def best_level_c(ago: Series, temps: Series) -> float:
    """The coolest level that the unit has shown that it can hold. Infinite if it is too soon to say."""
    starts = np.arange(ago[0] - LOADING_MINUTES, LEVEL_HOLDS_MINUTES, -LEVEL_HOLDS_MINUTES / 2)
    spells = [temps[(ago <= start) & (ago > start - LEVEL_HOLDS_MINUTES)] for start in starts]
    return min((float(each.mean()) for each in spells if len(each) > 2), default=np.inf)


def _cycle(ago: Series, temps: Series) -> tuple[Series, float]:
    """The strongest wave in the readings, and its period."""
    if len(temps) < FEWEST_FOR_A_CYCLE:
        return np.zeros(len(temps)), CYCLES_MINUTES[0]
    ripple = temps - _running_median(temps, max(2, round(25 * len(ago) / ago[0])))
    most_c = 2 * np.quantile(np.abs(ripple), 0.7)  # A door is no part of the cycle.
    waves = np.exp(2j * np.pi * ago / CYCLES_MINUTES[:, None])
    strengths = waves.conj() @ np.clip(ripple, -most_c, most_c) * 2 / len(ago)
    strongest = np.abs(strengths).argmax()
    return (strengths[strongest] * waves[strongest]).real, CYCLES_MINUTES[strongest]


def _jitter_c(temps: Series) -> float:
    bends = np.sort(np.abs(np.diff(temps, 2)))
    # The calmer three quarters, which for pure noise average 1.3 times its deviation.
    return max(QUIETEST_PROBE_C, float(bends[: len(bends) * 3 // 4].mean()) / 1.3 if len(bends) > 1 else 0)


def _running_median(temps: Series, reach: int) -> Series:
    padded = temps[np.clip(np.arange(-reach, len(temps) + reach), 0, len(temps) - 1)]
    return np.sort(sliding_window_view(padded, 2 * reach + 1), axis=1)[:, reach]
