"""A forecast, and what it would do to the product's rules."""

from bisect import bisect_left
from math import exp

from msgspec import Struct

from shipments.rules.exposure import Sample, Tally, Terms

HORIZON_MINUTES = 72 * 60


def approach(now_c: float, *, settles_at_c: float, rate_per_hour: float, minutes: float) -> float:
    """The exact solution of Newton's law of cooling, right for a step of any length."""
    return settles_at_c + (now_c - settles_at_c) * exp(-rate_per_hour * minutes / 60)


class Curve(Struct, frozen=True):
    now_c: float
    settles_at_c: float
    rate_per_hour: float

    @property
    def slope_c_per_hour(self) -> float:
        return (self.settles_at_c - self.now_c) * self.rate_per_hour

    def temp_c_after(self, minutes: float) -> float:
        return approach(self.now_c, settles_at_c=self.settles_at_c, rate_per_hour=self.rate_per_hour, minutes=minutes)


class Outlook(Struct, frozen=True):
    """From the newest reading on. Eight futures in ten lie between the best and the worst."""

    likely: Curve
    best: Curve
    worst: Curve
    may_pass: bool
    """So far it could still be a door, a defrost or one bad reading."""


class Course(Struct, frozen=True):
    """How a curve uses up the rules, in minutes from now."""

    minutes: list[float]
    used: list[float]
    """The share of the nearest rule's allowance."""
    trips_in: list[float | None]
    """For each rule."""

    @property
    def minutes_left(self) -> float | None:
        return min((each for each in self.trips_in if each is not None), default=None)

    def used_after(self, minutes: float) -> float:
        if self.minutes_left is not None and minutes >= self.minutes_left:
            return 1
        return min(0.999, self.used[min(bisect_left(self.minutes, minutes), len(self.used) - 1)])


def course(curve: Curve, *, tally: Tally, terms: Terms, age_minutes: float, within_minutes: float) -> Course:
    """The forecast is counted by the same code as real readings. `age_minutes` is that of the newest one."""
    limits, start = terms.profile.limits, tally.newest.at if tally.newest else 0
    future = Tally.empty(
        terms.profile
    )  # Nothing has tripped in it, so a tripped rule still being broken leaves no time.
    future.newest, future.limit_s = Sample(start, curve.now_c), list(tally.limit_s)
    end = min(within_minutes + age_minutes, HORIZON_MINUTES)
    can_trip = [each.broken_by(curve.now_c) or each.broken_by(curve.temp_c_after(end)) for each in limits]

    minute, minutes, used = 0.0, [], []
    while True:
        minutes.append(round(minute - age_minutes, 1))
        shares = (spent / 60 / max(limit.minutes, 1) for spent, limit in zip(future.limit_s, limits, strict=True))
        used.append(round(max(shares, default=0), 3))
        if minute >= end or sum(map(bool, future.tripped_at)) >= sum(can_trip):
            break
        minute += max(2, minute // 30)
        future.add([Sample(start + minute * 60, curve.temp_c_after(minute))], terms)
    return Course(minutes, used, [at and round(max(0, (at - start) / 60 - age_minutes), 1) for at in future.tripped_at])


class Prospect(Struct, frozen=True):
    outlook: Outlook
    likely: Course
    minutes_left_at_best: float | None
    minutes_left_at_worst: float | None
    minutes_left_by_case: list[float | None] = []
    """In equally likely cases. None where no rule trips before the destination."""
    false_alarm_chance: float = 0
    """That the unit is sound and no rule is about to trip."""
    reports_every_minutes: float = 0

    @property
    def minutes_left(self) -> float | None:
        return self.likely.minutes_left


def risk_index(*, out_of_band: bool, severity: float, in_hazard_zone: bool) -> float:
    """For display. It decides nothing: it rates a dead unit in fine weather below healthy cargo in a flood."""
    return round(0.45 * out_of_band + 0.35 * severity + 0.20 * in_hazard_zone, 2)
