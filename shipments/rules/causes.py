"""What can move a load's temperature, how often, and the trace that each cause leaves on a probe.

The figures are broad on purpose. They say what is usual for a refrigerated truck, and readings soon outweigh them.
"""

from collections.abc import Iterable
from enum import IntEnum, auto
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Series = NDArray[np.floating[Any]]

WINDOW_MINUTES = 180
ONSETS_MINUTES_AGO = np.r_[1:12:1.5, 12:60:3, 60:120:5, 120:WINDOW_MINUTES:7.5]
AIR_PROBE_PER_HOUR = 7
# Each table gives a value and its share of cases.
PROBE_LAGS_MINUTES = {2: 0.5, 8: 0.5}
SOUND_RECOVERIES_PER_HOUR = {1.1: 0.5, 1.9: 0.45, AIR_PROBE_PER_HOUR: 0.05}
FAULTY_RECOVERIES_PER_HOUR = {0.1: 0.25, 0.7: 0.35, 1.6: 0.4}
DOORS_MINUTES = {5: 0.35, 11: 0.33, 18: 0.3, 28: 0.02}
DEFROSTS_MINUTES = {16: 0.3, 22: 0.35, 29: 0.33, 38: 0.02}
DEFROST_TIMERS_HOURS = {2: 0.05, 3: 0.1, 4: 0.3, 6: 0.3, 8: 0.05, 12: 0.05}  # The rest defrost on demand.
COOLING_LEFT = {0: 0.4, 0.12: 0.1, 0.25: 0.15, 0.4: 0.2, 0.65: 0.15}

DOORS_PER_HOUR = 0.1
DEFROSTS_PER_HOUR = 0.15
FAILURES_PER_HOUR = 0.02
STUCK_ON_PER_HOUR = 0.007
ODDITIES_PER_HOUR = 0.001

LEAK_PER_HOUR = 0.08
COOLING_PER_HOUR = 1.4


class Kind(IntEnum):
    DOOR = auto()
    DEFROST = auto()
    LOST_COOLING = auto()
    """Its slope is for each degree by which the outside air is warmer than the cargo."""
    OTHER = auto()


class Cause(NamedTuple):
    kind: Kind
    per_hour: float
    slope_c_per_hour: float
    """At the start."""
    slope_spread: float
    rate_per_hour: float
    """How fast the cargo settles: back to its level after a passing cause, or at a new one under a lasting cause."""
    lasts_minutes: float = np.inf


class Table(NamedTuple):
    """Some causes, each at every onset and probe lag."""

    traces: NDArray[np.float32]
    """By minutes ago and then by cause, for a slope of 1 °C an hour."""
    kind: Series
    onset: NDArray[np.intp]
    """An index into `ONSETS_MINUTES_AGO`."""
    log_prior: Series
    slope_c_per_hour: Series
    slope_spread: Series
    rate_per_hour: Series


@cache
def passing(*, unit_is_sound: bool) -> Table:
    kinds = (
        (Kind.DOOR, DOORS_PER_HOUR, DOORS_MINUTES, 7, 5.5),
        (Kind.DEFROST, DEFROSTS_PER_HOUR, DEFROSTS_MINUTES, 3, 1.3),
    )
    recoveries = SOUND_RECOVERIES_PER_HOUR if unit_is_sound else FAULTY_RECOVERIES_PER_HOUR
    return _tabulated(
        Cause(kind, per_hour * share * recovery_share, slope * quicker, spread * quicker, recovery, minutes)
        for kind, per_hour, lengths, slope, spread in kinds
        for (minutes, share), (recovery, recovery_share) in product(lengths.items(), recoveries.items())
        # A probe in the air, and not in the cargo, rises as quickly as it recovers.
        for quicker in [recovery / COOLING_PER_HOUR if recovery == AIR_PROBE_PER_HOUR else 1]
    )


@cache
def lasting() -> Table:
    causes = []
    for left, share in COOLING_LEFT.items():
        # The heat that the lost cooling used to remove now warms the cargo, and what cooling is left levels it off.
        slope, rate = LEAK_PER_HOUR * (1 - left), LEAK_PER_HOUR + COOLING_PER_HOUR * left
        causes.append(Cause(Kind.LOST_COOLING, FAILURES_PER_HOUR * share, slope, 0.3 * slope, rate))
    # A unit stuck on pulls the cargo toward the temperature of its coil, some 15 °C lower.
    causes += [Cause(Kind.OTHER, STUCK_ON_PER_HOUR / 2, -15 * rate, 6 * rate, rate) for rate in (1, 1.8)]
    # A weakened unit regains its strength, or a working one is set to a new level.
    causes += [Cause(Kind.OTHER, FAILURES_PER_HOUR / 4, -2, 2, COOLING_PER_HOUR)]
    causes += [Cause(Kind.OTHER, ODDITIES_PER_HOUR, 2.5, 1.5, 1.1)]
    # A small box, a door left open, a frosty night: any slope, in either direction.
    causes += [Cause(Kind.OTHER, ODDITIES_PER_HOUR / 4, 0, 4 + 6 * rate, rate) for rate in (0.1, 0.4, 1.2, 3.5)]
    return _tabulated(causes)


def _tabulated(causes: Iterable[Cause]) -> Table:
    onsets = zip(ONSETS_MINUTES_AGO, np.gradient(ONSETS_MINUTES_AGO) / 60, strict=True)
    rows = [(*cause, *onset, *lag) for cause, onset, lag in product(causes, onsets, PROBE_LAGS_MINUTES.items())]
    kind, per_hour, slope, spread, rate, lasts, onset, onset_hours, lag, lag_share = np.array(rows).T

    traces, sensed = np.zeros((WINDOW_MINUTES + 1, len(rows)), np.float32), np.zeros(len(rows))
    for ago in range(WINDOW_MINUTES, -1, -1):
        hours = np.maximum(0, onset - ago - 0.5) / 60
        driven = np.minimum(hours, lasts / 60)
        # Nothing cools during a defrost, so its rise does not level off.
        peak = np.where(kind == Kind.DEFROST, driven, -np.expm1(-rate * driven) / rate)
        cargo = peak * np.exp(-rate * (hours - driven))
        traces[ago] = sensed = cargo + (sensed - cargo) * np.exp(-1 / lag)
    log_prior = np.log(per_hour * onset_hours * lag_share)
    return Table(traces, kind, np.asarray(np.searchsorted(ONSETS_MINUTES_AGO, onset)), log_prior, slope, spread, rate)
