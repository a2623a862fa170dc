"""Scores the stores, checks a model's pick, and decides."""

from collections.abc import Sequence
from enum import StrEnum
from math import exp
from statistics import fmean

from msgspec import Struct

from shipments.rules.geometry import Point
from shipments.rules.outlook import Course, Prospect

CLEARLY_WORSE_BY = 0.15
# A failure is clear when it is all but certain, and even the best case trips a rule this soon.
CLEAR_WITHIN_MINUTES, CLEAR_DOUBT = 240, 0.003
WAIT_MINUTES = 20  # About what it takes for new readings to settle a doubt.
SLACK_MINUTES = 10  # A door or a slow road can take this much from any forecast.
GRACE_MINUTES = 3  # A load that seems this late may still be in time.
# Against a load saved, which counts as 1. People stop heeding a product that sends sound trucks away.
DIVERSION_COSTS, FALSE_ALARM_COSTS = 0.02, 1.5


class Decision(StrEnum):
    CONTINUE = "continue_route"
    REROUTE = "reroute_route"
    EMERGENCY = "emergency_staging"


class Weights(Struct, frozen=True):
    safety: float
    time: float
    cost: float


class Candidate(Struct, frozen=True):
    """A usable store and the trip to it. Minutes include docking."""

    code: str
    name: str
    notes: str
    km: float
    minutes: float
    cost: float
    path: list[Point]
    by_road: bool = False
    """From a road network, and not an estimate."""
    nearing_minutes: float = 0
    """For how long the planned route brings the truck nearer to it."""

    def minutes_after_waiting(self, minutes: float) -> float:
        """From now until docking. Waiting is free while the store is ahead; after that the way is driven twice."""
        return self.minutes + 2 * max(0, minutes - self.nearing_minutes)


class Option(Struct, frozen=True):
    store: Candidate
    in_time: bool
    safety: float
    time: float
    cost: float

    def total(self, weights: Weights) -> float:
        return round(weights.safety * self.safety + weights.time * self.time + weights.cost * self.cost, 3)


class Verdict(Struct, frozen=True):
    decision: Decision
    reason: str
    store: Candidate | None = None
    stranded: bool = False
    """The load needs a store, and there is none."""


def score(candidates: Sequence[Candidate], course: Course) -> list[Option]:
    """Each score runs from 0 to 1. Safety is the share of the rules' allowance expected to be left on docking."""
    quickest = min((each.minutes for each in candidates), default=0)
    cheapest = min((each.cost for each in candidates), default=0)
    options = []
    for each in candidates:
        safety, time, cost = (
            1 - course.used_after(each.minutes),
            _share(quickest, each.minutes),
            _share(cheapest, each.cost),
        )
        options.append(Option(each, safety > 0, round(safety, 3), round(time, 3), round(cost, 3)))
    return options


def _share(part: float, whole: float) -> float:
    return part / whole if part < whole else 1.0


def best(options: Sequence[Option], weights: Weights) -> Option:
    """The highest total among those reached in time, or else the nearest."""
    if in_time := [each for each in options if each.in_time]:
        return max(in_time, key=lambda each: (each.total(weights), -each.store.minutes))
    return min(options, key=lambda each: each.store.minutes)


def objection(pick: str, options: Sequence[Option], weights: Weights) -> str | None:
    """Why a pick cannot stand, if it cannot."""
    chosen, leader = next((each for each in options if each.store.code == pick), None), best(options, weights)
    if chosen is None:
        return "it is not one of the usable stores"
    if chosen is not leader and not chosen.in_time:
        return f"it cannot be reached before a rule trips, and {leader.store.code} is nearer"
    if leader.total(weights) - chosen.total(weights) > CLEARLY_WORSE_BY:
        return f"it scores {chosen.total(weights):.2f} against {leader.total(weights):.2f} for {leader.store.code}"
    return None


def decide(
    options: Sequence[Option],
    *,
    pick: str | None,
    weights: Weights,
    prospect: Prospect,
    minutes_to_go: float,
) -> Verdict:
    minutes_left = prospect.minutes_left
    to_go = f"the destination is {duration(minutes_to_go)} away"
    if minutes_left is None or minutes_left > minutes_to_go:
        return Verdict(Decision.CONTINUE, f"Carry on: {to_go}, and no rule is forecast to trip before then.")
    danger = f"A rule trips in about {duration(minutes_left)}" if minutes_left >= 1 else "A rule has run out of time"
    if reason := _why_wait(options, prospect):
        return Verdict(Decision.CONTINUE, f"Keep watching: at this rate {danger.lower()}, but {reason}.")
    if not options:
        return Verdict(Decision.CONTINUE, f"{danger} and {to_go}, but no store is usable.", stranded=True)

    chosen = best(options, weights)
    if pick and not objection(pick, options, weights):
        chosen = next(each for each in options if each.store.code == pick)
    store = chosen.store
    trip = f"{store.name}, {store.km:.0f} km and {duration(store.minutes)} away"
    if chosen.in_time:
        reason = f"{danger} and {to_go}. Divert to {trip}, which scores {chosen.total(weights):.2f}."
        return Verdict(Decision.REROUTE, reason, store)
    if store.minutes >= minutes_to_go:
        return Verdict(Decision.CONTINUE, f"{danger}, but {to_go} and no usable store is nearer.")
    reason = f"{danger}, before any store can be reached. Limit the damage at the nearest: {trip}."
    return Verdict(Decision.EMERGENCY, reason, store)


def _why_wait(options: Sequence[Option], prospect: Prospect) -> str | None:
    if prospect.outlook.may_pass:
        return "so far it could be a door, a defrost or a bad reading"
    at_best, doubt = prospect.minutes_left_at_best, prospect.false_alarm_chance
    if at_best is not None and at_best < CLEAR_WITHIN_MINUTES and doubt < CLEAR_DOUBT:
        return None
    if not options or _risk_of_waiting(options, prospect) > DIVERSION_COSTS + doubt * FALSE_ALARM_COSTS:
        return None
    if any(each.in_time for each in options):
        return "it may yet level off, and a store should still be in reach at the next look"
    return "it may yet level off, and no store could be reached in time even now"


def _risk_of_waiting(options: Sequence[Option], prospect: Prospect) -> float:
    """The chance that the load can be saved now, and no longer after a wait for more readings."""
    wait = max(WAIT_MINUTES, prospect.reports_every_minutes)
    docks_now = min(each.store.minutes for each in options)
    docks_later = min(each.store.minutes_after_waiting(wait) for each in options)
    cases = prospect.minutes_left_by_case or [prospect.minutes_left]
    return fmean(
        0 if left is None else exp(min(0, (left - docks_now) / GRACE_MINUTES, (docks_later - left) / SLACK_MINUTES))
        for left in cases
    )


def duration(minutes: float) -> str:
    hours, rest = divmod(round(minutes), 60)
    return f"{hours} h {rest} min" if hours else f"{rest} min"
