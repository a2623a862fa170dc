"""Counts what one device's readings mean for one load, in constant time per reading."""

from collections.abc import Iterable
from typing import Literal, Self

from msgspec import Struct

from shipments.rules.kinetics import reaction_rate, temp_c_for_rate
from shipments.rules.position import ROAD_KMH, Dock, Fix
from shipments.rules.profile import Profile

EXCURSION_CLOSES_AFTER_S = 30 * 60
TROUBLE_ENDS_AFTER_S = 45 * 60
DRIFT_C = 0.7
USUAL_OVER_S = 2 * 3600
ROUNDING_S = 0.001  # Instants are floats, and their differences are not exact.


class Sample(Struct, array_like=True, gc=False):
    at: float
    temp_c: float
    ambient_c: float | None = None
    lat: float | None = None
    lng: float | None = None


class Terms(Struct, frozen=True, gc=False):
    """How one device's readings are judged."""

    profile: Profile
    max_gap_s: float
    starts_at: float
    trigger_margin_c: float = 0
    docks: tuple[Dock, ...] = ()

    def is_trouble(self, temp_c: float) -> bool:
        return temp_c >= self.profile.max_c - self.trigger_margin_c or temp_c < self.profile.min_c


class Episode(Struct, array_like=True, gc=False):
    """An excursion."""

    kind: Literal["high", "low"]
    started_at: float
    peak_c: float
    ended_at: float | None = None
    back_at: float | None = None
    inside_s: float = 0


class Findings(Struct):
    """What happened during some readings, beyond the totals."""

    episodes: list[Episode] = []
    docked: list[tuple[Dock, float]] = []
    allowance_spent: bool = False
    """A tripped rule was broken further, or a stability budget was drawn on."""


class Tally(Struct, array_like=True):
    """The running totals. Stored by position, so a new field goes last and has a default."""

    count: int = 0
    newest: Sample | None = None
    fix: Fix | None = None
    doubted_fix: Fix | None = None
    above_s: float = 0
    below_s: float = 0
    unknown_s: float = 0
    known_s: float = 0
    last_held_s: float = 0
    rate_sum: float = 0
    limit_s: list[float] = []
    tripped_at: list[float | None] = []
    episode: Episode | None = None
    episodes: int = 0
    troubled: bool = False
    steady_s: float = 0
    overrun_s: list[float] = []
    """For each rule, all the time in spells that tripped it. It grows only when the rule is broken anew."""
    budget_s: list[float] = []
    conflicts: int = 0
    usual_c: float | None = None
    drifting: bool = False
    """Still in band, but far enough from its usual level to be worth a forecast."""

    @classmethod
    def empty(cls, profile: Profile) -> Self:
        rules, budgets = len(profile.limits), len(profile.budgets)
        return cls(limit_s=[0.0] * rules, tripped_at=[None] * rules, overrun_s=[0.0] * rules, budget_s=[0.0] * budgets)

    @property
    def needs_watching(self) -> bool:
        return self.troubled or self.drifting

    @property
    def mkt_c(self) -> float | None:
        """The newest reading weighs as much as the one before it, as it does in loggers."""
        if self.newest is None:
            return None
        weight = self.last_held_s if self.known_s else 1
        return temp_c_for_rate((self.rate_sum + weight * reaction_rate(self.newest.temp_c)) / (self.known_s + weight))

    def add(self, samples: Iterable[Sample], terms: Terms) -> Findings:
        """Fold in samples that are in order and later than `newest`."""
        findings = Findings([self.episode] if self.episode else [])
        for sample in samples:
            self._pass_time(sample.at, sample.temp_c, terms, findings)
            self._follow_excursion(sample, terms.profile, findings)
            if terms.is_trouble(sample.temp_c):
                self.troubled, self.steady_s = True, 0
            elif self.steady_s + ROUNDING_S >= TROUBLE_ENDS_AFTER_S:
                self.troubled = False
            if sample.lat is not None and sample.lng is not None:
                self._move(Fix(sample.at, sample.lat, sample.lng), terms, findings)
            self._screen(sample, terms.profile)
            self.newest = sample
            self.count += 1
        return findings

    def close(self, at: float, terms: Terms) -> None:
        """Count the time from the last reading to the end of the journey, which also ends any excursion."""
        self._pass_time(at, None, terms, Findings())
        self.last_held_s, self.troubled, self.drifting = 0, False, False
        self._end_excursion(at)

    def _pass_time(self, until: float, next_c: float | None, terms: Terms, findings: Findings) -> None:
        if self.newest is None:
            # No reading covers a late start, so all of it is unknown.
            waited_s = until - terms.starts_at
            self.unknown_s += waited_s if waited_s > terms.max_gap_s or next_c is None else 0
            return
        since, temp_c = self.newest.at, self.newest.temp_c
        gap_s = until - since
        held_s = self.last_held_s = min(gap_s, terms.max_gap_s)
        self.known_s += held_s
        self.unknown_s += gap_s - held_s
        self.rate_sum += held_s * reaction_rate(temp_c)

        side = terms.profile.side_of(temp_c)
        if side == "high":
            self.above_s += held_s
        elif side == "low":
            self.below_s += held_s
        elif self.episode:
            self.episode.inside_s += held_s
        if self.troubled and not terms.is_trouble(temp_c):
            self.steady_s += held_s

        for index, budget in enumerate(terms.profile.budgets):
            if budget.from_c < temp_c <= budget.to_c:
                self.budget_s[index] += held_s
                findings.allowance_spent = True
        for index, limit in enumerate(terms.profile.limits):
            if not limit.broken_by(temp_c):
                continue
            goes_on = next_c is not None and limit.broken_by(next_c)
            left_s = limit.minutes * 60 - self.limit_s[index]
            counted_s = gap_s if goes_on else held_s
            if counted_s + ROUNDING_S >= left_s:
                self.tripped_at[index] = self.tripped_at[index] or since + max(0, left_s)
                self.overrun_s[index] += counted_s + (self.limit_s[index] if left_s > ROUNDING_S else 0)
                findings.allowance_spent = True
            self.limit_s[index] = self.limit_s[index] + counted_s if goes_on or not limit.continuous else 0

    def _screen(self, sample: Sample, profile: Profile) -> None:
        temp_c, usual_c = sample.temp_c, sample.temp_c if self.usual_c is None else self.usual_c
        if temp_c > usual_c:
            self.drifting = temp_c - usual_c > DRIFT_C and 2 * temp_c > profile.middle_c + profile.max_c
        else:
            self.drifting = usual_c - temp_c > DRIFT_C and temp_c < profile.middle_c
        self.usual_c = usual_c + (temp_c - usual_c) * min(0.5, self.last_held_s / USUAL_OVER_S)

    def _follow_excursion(self, sample: Sample, profile: Profile, findings: Findings) -> None:
        side = profile.side_of(sample.temp_c)
        if episode := self.episode:
            if side == episode.kind:
                episode.peak_c = (max if side == "high" else min)(episode.peak_c, sample.temp_c)
                episode.back_at, episode.inside_s = None, 0
                return
            episode.back_at = episode.back_at or sample.at
            if side or episode.inside_s + ROUNDING_S >= EXCURSION_CLOSES_AFTER_S:
                self._end_excursion(sample.at)
        if side:
            self.episode = Episode(side, sample.at, sample.temp_c)
            self.episodes += 1
            findings.episodes.append(self.episode)

    def _end_excursion(self, at: float) -> None:
        if self.episode:
            self.episode.ended_at = self.episode.back_at or at
            self.episode = None

    def _move(self, fix: Fix, terms: Terms, findings: Findings) -> None:
        # One wild fix is dropped. A second that agrees with it shows that the old one was the wild one.
        if (
            self.fix
            and not fix.could_follow(self.fix)
            and not (self.doubted_fix and fix.could_follow(self.doubted_fix))
        ):
            self.doubted_fix = fix
            return
        before, self.fix, self.doubted_fix = self.doubted_fix or self.fix, fix, None
        for dock in terms.docks:
            # Arriving ends the watch, so a fix that no truck could have driven to waits for a second.
            if dock.reached_by(fix) and (before is None or fix.could_follow(before, kmh=ROAD_KMH)):
                findings.docked.append((dock, fix.at))


def one_per_instant(samples: Iterable[Sample], profile: Profile) -> list[Sample]:
    """Samples in order. Where a device gave two values for one instant, the one further from the band's middle."""
    by_badness = sorted(samples, key=lambda each: (each.at, abs(each.temp_c - profile.middle_c), each.temp_c))
    return list({sample.at: sample for sample in by_badness}.values())
