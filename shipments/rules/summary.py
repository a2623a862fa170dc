"""A load's exposure over all its devices: each is judged alone, and the worst one stands."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Self

from msgspec import Struct

from shipments.rules.exposure import Sample, Tally
from shipments.rules.position import Fix
from shipments.rules.profile import Limit, Profile

SAME_MOMENT_S = 30 * 60


class LimitUse(Struct):
    limit: Limit
    minutes: float
    tripped: bool
    overrun_minutes: float
    """Added up over the devices, so that a second device's breach is news even when the first one's was longer."""
    longest_minutes: float


class Exposure(Struct):
    reading_count: int
    minutes_above: float
    minutes_below: float
    minutes_unknown: float
    mkt_c: float | None
    newest: Sample | None
    fix: Fix | None
    limits: list[LimitUse]
    troubled: bool
    suspect: bool
    """Whether the device behind `newest` is troubled or drifting, and not only one that has since gone quiet."""
    worsening: bool
    excursions: int
    conflicts: int
    budget_minutes: list[float]

    @classmethod
    def of(cls, tallies: Sequence[Tally], profile: Profile, *, unwatched_s: float = 0) -> Self:
        mkt_c = max((mkt_c for each in tallies if (mkt_c := each.mkt_c) is not None), default=None)
        worst = worst_now(tallies, profile)
        return cls(
            reading_count=sum(each.count for each in tallies),
            minutes_above=_most_minutes([each.above_s for each in tallies]),
            minutes_below=_most_minutes([each.below_s for each in tallies]),
            minutes_unknown=_most_minutes([unwatched_s + max((each.unknown_s for each in tallies), default=0)]),
            mkt_c=None if mkt_c is None else round(mkt_c, 3),
            newest=worst.newest if worst else None,
            fix=newest_fix(tallies),
            limits=[
                LimitUse(
                    limit,
                    _most_minutes([each.limit_s[index] for each in tallies]),
                    any(each.tripped_at[index] is not None for each in tallies),
                    _most_minutes([sum(each.overrun_s[index] for each in tallies)]),
                    _most_minutes([each.overrun_s[index] for each in tallies]),
                )
                for index, limit in enumerate(profile.limits)
            ],
            troubled=any(each.troubled for each in tallies),
            suspect=bool(worst and worst.needs_watching),
            worsening=bool(worst and worst.episode and worst.newest and worst.newest.temp_c == worst.episode.peak_c),
            excursions=sum(each.episodes for each in tallies),
            conflicts=sum(each.conflicts for each in tallies),
            budget_minutes=[
                _most_minutes([each.budget_s[index] for each in tallies]) for index in range(len(profile.budgets))
            ],
        )

    def why_held(self, profile: Profile, *, delivered: bool, accepted: "Exposure | None" = None) -> str | None:
        """`accepted` is what a signature has already released: only what goes beyond it counts."""
        before = accepted or Exposure.of([], profile)
        pairs = zip(self.limits, before.limits, strict=True)
        if tripped := [
            use.limit.label
            for use, was in pairs
            if use.tripped > was.tripped or use.overrun_minutes > was.overrun_minutes
        ]:
            return f"The cargo was {' and '.join(tripped)}."
        if not delivered:
            return None
        outside, tolerated = self.minutes_above + self.minutes_below, profile.tolerated_excursion_minutes
        is_new = self.excursions > before.excursions or outside > before.minutes_above + before.minutes_below
        if is_new and (not tolerated or outside > tolerated):
            return f"It was delivered after an excursion, with {outside:g} min outside its band."
        if self.minutes_unknown - before.minutes_unknown > profile.tolerated_unknown_minutes:
            return f"It was delivered with {self.minutes_unknown:g} min of unknown temperature."
        return None if self.reading_count or accepted else "It was delivered without a single reading."


def unwatched_seconds(windows: Sequence[tuple[float, float]], *, start: float, end: float) -> float:
    """The part of a trip when no device at all was with the load."""
    total, covered_until = 0.0, start
    for joined, left in [*sorted(windows), (end, end)]:
        total += max(0, min(joined, end) - covered_until)
        covered_until = max(covered_until, left)
    return total


def newest_fix(tallies: Sequence[Tally]) -> Fix | None:
    return max((each.fix for each in tallies if each.fix), key=lambda fix: fix.at, default=None)


def worst_now(tallies: Sequence[Tally], profile: Profile) -> Tally | None:
    """Of the devices that are still reporting, the one furthest from the band's middle."""
    if len(tallies) == 1:  # Nearly every load, and a map asks this of thousands.
        return tallies[0] if tallies[0].newest else None
    heard = [(each.newest, each) for each in tallies if each.newest]
    latest = max((sample.at for sample, _ in heard), default=0)
    current = [
        ((each.troubled, each.drifting, abs(sample.temp_c - profile.middle_c)), each)
        for sample, each in heard
        if latest - sample.at <= SAME_MOMENT_S
    ]
    return max(current, key=itemgetter(0))[1] if current else None


def _most_minutes(seconds: list[float]) -> float:
    return round(max(seconds, default=0) / 60, 2)
