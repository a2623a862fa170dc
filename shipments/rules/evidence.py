"""How well a set of causes explains some readings.

Readings are normal noise plus the traces of the causes. Each trace has a normal prior on its size, so the evidence for
any set of them has a closed form.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shipments.rules.causes import Series

BACKWARDS = 50  # The log of the odds against a door that cools, or a stuck unit that warms.


class Traces(NamedTuple):
    """Causes as they would show at the times of the readings, one to a column."""

    shapes: Series
    log_prior: Series
    size: Series
    variance: Series

    def only(self, columns: NDArray[np.intp]) -> "Traces":
        return Traces(*(each[..., columns] for each in self))


class Pick(NamedTuple):
    among: Traces
    column: int
    log_rivals: float = 0
    """What causes much like this one add to its evidence."""


class Weighed(NamedTuple):
    """For each cause: the log of the odds on it, and the mean and variance of its size."""

    log_odds: Series
    size: Series
    variance: Series


class Fit:
    """What some picked causes leave unexplained."""

    def __init__(self, offsets_c: Series, covariance: Series, picks: list[Pick]) -> None:
        self.log_evidence = 0.0
        for among, column, log_rivals in picks:
            shape = among.shapes[:, column].astype(float)
            offsets_c = offsets_c - among.size[column] * shape
            covariance = covariance + among.variance[column] * shape[:, None] * shape
            self.log_evidence += float(among.log_prior[column] + log_rivals)
        self.precision = np.linalg.inv(covariance)
        self.pull = self.precision @ offsets_c
        self.log_evidence -= (offsets_c @ self.pull + np.linalg.slogdet(covariance)[1]) / 2

    def weigh(self, traces: Traces) -> Weighed:
        """Each cause as the one more that is at work."""
        sharpness = np.einsum("ij,ij->j", self.precision.astype(np.float32) @ traces.shapes, traces.shapes)
        return _weighed(traces, sharpness, self.pull.astype(np.float32) @ traces.shapes)

    def pick(self, traces: Traces) -> tuple[Pick, float]:
        """The likeliest further cause, and the log of the odds that there is one."""
        log_odds = self.weigh(traces).log_odds
        column = int(log_odds.argmax())
        log_rivals = float(np.log(np.exp(np.maximum(log_odds - log_odds[column], -30)).sum()))
        return Pick(traces, column, log_rivals), log_odds[column] + log_rivals

    def likeliest_pair(self, traces: Traces) -> tuple[int, int]:
        """Picked one at a time, two short causes are taken for a long one."""
        overlap = traces.shapes.T @ self.precision.astype(np.float32) @ traces.shapes
        sharpness, match = overlap.diagonal(), self.pull.astype(np.float32) @ traces.shapes
        log_odds, size, variance = (each[:, None] for each in _weighed(traces, sharpness, match))
        second = _weighed(traces, sharpness - variance * overlap**2, match - size * overlap)
        first_is_backwards = (size - variance * overlap * second.size) * traces.size[:, None] < 0
        return divmod(int(np.where(first_is_backwards, -np.inf, log_odds + second.log_odds).argmax()), len(match))


def _weighed(traces: Traces, sharpness: Series, match: Series) -> Weighed:
    narrowing, surprise = 1 + traces.variance * np.maximum(sharpness, 0), match - traces.size * sharpness
    variance = traces.variance / narrowing
    size = traces.size + variance * surprise
    log_gain = (traces.size * match + size * surprise - np.log(narrowing)) / 2
    return Weighed(traces.log_prior + log_gain - np.float32(BACKWARDS) * (size * traces.size < 0), size, variance)
