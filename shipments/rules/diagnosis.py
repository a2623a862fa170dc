"""Weighs two accounts of the readings by Bayes' rule: a sound unit with its doors and defrosts, or a faulty one."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shipments.rules import causes
from shipments.rules.background import defrost_odds, noise_covariance
from shipments.rules.causes import Kind, Series, Table
from shipments.rules.evidence import Fit, Pick, Traces

USUAL_AMBIENT_C = 28
LEVEL_SPREAD_C = 3
DRIFT_C, DRIFT_MINUTES = 0.12, 120  # The day's heat moves a sound unit's level a little.
BAD_READING_SHARE, BAD_READING_C = 0.003, 6
NOISE_READINGS = 64

MOST_CAUSES = 5
WORTH_ADDING = np.log(2)
PAIRED_WITHIN_MINUTES = 100
DRAWS = 100
# Normal deviates in a fixed, scattered order: a replay must draw the same futures.
DEVIATES = np.array([NormalDist().inv_cdf((index * 37 % DRAWS + 0.5) / DRAWS) for index in range(DRAWS)])


class Futures(NamedTuple):
    """Curves that the cargo may follow, and the chance of each."""

    chance: Series
    now_c: Series
    settles_at_c: Series
    rate_per_hour: Series
    is_fault: NDArray[np.bool_]


class _Account(NamedTuple):
    log_evidence: float
    picks: list[Pick]
    """A fault comes first."""


class Diagnosis:
    def __init__(self, ago: Series, temps: Series, *, middle_c: float, ambient_c: float | None) -> None:
        count = np.count_nonzero(ago <= causes.WINDOW_MINUTES)
        self.ago, self.offsets_c, self.middle_c = ago[-count:], temps[-count:] - middle_c, middle_c
        self.noise = noise_covariance(ago[-NOISE_READINGS:], temps[-NOISE_READINGS:])[-count:, -count:]
        apart = self.ago[:, None] - self.ago
        self.level = LEVEL_SPREAD_C**2 + DRIFT_C**2 * np.exp(-((apart / DRIFT_MINUTES) ** 2))
        # The cargo may still be settling from its loading, or from something before the window.
        settling = np.exp(np.outer(self.ago - self.ago[0], list(causes.SOUND_RECOVERIES_PER_HOUR)) / 60)
        self.covariance = self.noise + self.level + settling @ settling.T * (1 + self.offsets_c[0] ** 2) / 4

        warmer_outside_c = (USUAL_AMBIENT_C if ambient_c is None else ambient_c) - float(np.median(temps))
        log_defrost_odds = np.log(defrost_odds(ago, temps, causes.ONSETS_MINUTES_AGO))

        def traces(table: Table) -> Traces:
            scale = np.where(table.kind == Kind.LOST_COOLING, warmer_outside_c, 1)
            due = log_defrost_odds[table.onset] * (table.kind == Kind.DEFROST)
            priors = (table.log_prior + due, table.slope_c_per_hour * scale, (table.slope_spread * scale) ** 2)
            return Traces(table.traces[np.rint(self.ago).astype(int)], *np.array(priors, np.float32))

        self.lasting = traces(causes.lasting())
        self.passing_if_sound = _with_bad_readings(traces(causes.passing(unit_is_sound=True)))
        self.passing_if_faulty = _with_bad_readings(traces(causes.passing(unit_is_sound=False)))

    def futures(self) -> Futures:
        sound = self._account([], self.passing_if_sound)
        if sound.picks:
            sound = max(sound, self._with_a_recent_pair(sound.picks), key=_evidence)
        faulty = self._with_a_fault([])
        if earlier := sorted(sound.picks, key=self._began_minutes_ago)[1:]:
            faulty = max(faulty, self._with_a_fault(earlier), key=_evidence)
        chance = (1 + np.tanh((faulty.log_evidence - sound.log_evidence) / 2)) / 2
        both = zip(self._if_sound(sound.picks, 1 - chance), self._if_faulty(faulty.picks[1:], chance), strict=True)
        return Futures._make(map(np.concatenate, both))

    def _fit(self, picks: list[Pick]) -> Fit:
        return Fit(self.offsets_c, self.covariance, picks)

    def _began_minutes_ago(self, pick: Pick) -> float:
        return float(self.ago[np.argmax(pick.among.shapes[:, pick.column] > 0)])

    def _with_a_fault(self, passing: list[Pick]) -> _Account:
        return self._account([self._fit(passing).pick(self.lasting)[0], *passing], self.passing_if_faulty)

    def _with_a_recent_pair(self, picks: list[Pick]) -> _Account:
        older = [each for each in picks if self._began_minutes_ago(each) > PAIRED_WITHIN_MINUTES]
        table, passing = causes.passing(unit_is_sound=True), self.passing_if_sound
        is_recent = causes.ONSETS_MINUTES_AGO[table.onset] <= PAIRED_WITHIN_MINUTES
        columns = np.flatnonzero(is_recent & (table.rate_per_hour == table.rate_per_hour[0]))
        pair = self._fit(older).likeliest_pair(passing.only(columns))
        return self._account([*older, *(Pick(passing, int(columns[each])) for each in pair)], passing)

    def _account(self, picks: list[Pick], passing: Traces) -> _Account:
        """Picks each cause again in the light of the others, and adds passing ones for as long as they help."""
        while True:
            for index in range(len(picks)) if len(picks) > 1 else ():
                picks[index] = self._fit(picks[:index] + picks[index + 1 :]).pick(picks[index].among)[0]
            fit = self._fit(picks)
            pick, log_odds = fit.pick(passing)
            if log_odds < WORTH_ADDING or len(picks) >= MOST_CAUSES:
                return _Account(fit.log_evidence + np.logaddexp(0, min(log_odds, WORTH_ADDING)), picks)
            picks.append(pick)

    def _if_sound(self, passing: list[Pick], chance: float) -> Futures:
        fit, each = self._fit(passing), np.ones(DRAWS)
        now_c = self.middle_c + self.offsets_c[-1] - self.noise[-1] @ fit.pull
        level_spread_c = np.sqrt(self.level[-1, -1] - self.level[-1] @ fit.precision @ self.level[-1])
        level_c = self.middle_c + self.level[-1] @ fit.pull + level_spread_c * DEVIATES
        rate = each * causes.COOLING_PER_HOUR
        return Futures(each * chance / DRAWS, each * now_c, level_c, rate, np.full(DRAWS, False))

    def _if_faulty(self, passing: list[Pick], chance: float) -> Futures:
        fit, each = self._fit(passing), np.ones(DRAWS)
        log_odds, sizes, variances = fit.weigh(self.lasting)
        running = np.cumsum(np.exp(log_odds - log_odds.max()))
        drawn = np.searchsorted(running, (np.arange(DRAWS) + 0.5) / DRAWS * running[-1])
        slope, rate = sizes[drawn] + np.sqrt(variances[drawn]) * DEVIATES, causes.lasting().rate_per_hour[drawn]
        pulls = fit.pull[:, None] - fit.precision @ self.lasting.shapes[:, drawn] * slope
        now_c = self.middle_c + self.offsets_c[-1] - self.noise[-1] @ pulls
        settles_at_c = self.middle_c + self.level[-1] @ pulls + slope / rate
        return Futures(each * chance / DRAWS, now_c, settles_at_c, rate, np.full(DRAWS, True))


def _evidence(account: _Account) -> float:
    return account.log_evidence


def _with_bad_readings(traces: Traces) -> Traces:
    each = np.ones(len(traces.shapes), np.float32)
    bad = Traces(np.diag(each), np.log(each * BAD_READING_SHARE), each * 0, each * BAD_READING_C**2)
    return Traces(*map(np.hstack, zip(traces, bad, strict=True)))
