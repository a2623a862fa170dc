"""What the reroute graph's nodes hand to one another."""

from typing import Any, Literal, TypedDict

from msgspec import Struct, convert

from shipments.rules.exposure import Sample, Tally
from shipments.rules.outlook import Curve, Prospect
from shipments.rules.position import Fix
from shipments.rules.profile import Profile
from shipments.rules.ranking import Option, Verdict
from shipments.rules.travel import Zone


class Situation(Struct):
    """The facts that a decision rests on, fixed when the trouble was confirmed."""

    profile: Profile
    readings: list[Sample]
    fix: Fix
    tally: Tally
    age_minutes: float
    prospect: Prospect
    minutes_to_go: float
    hazards: list[Zone]
    to_go_by_road: bool = False

    @property
    def outlook(self) -> Curve:
        return self.prospect.outlook.likely

    @property
    def minutes_left(self) -> float | None:
        return self.prospect.minutes_left


class State(TypedDict, total=False):
    """Plain JSON, so that a checkpoint outlives a change to the classes."""

    shipment_id: int
    situation: dict[str, Any]
    doubt: Literal["no_trouble", "harmless", "no_position"]
    assessment: dict[str, Any]
    model_timed_out: bool
    options: list[dict[str, Any]]
    excluded: list[dict[str, Any]]
    pick: str | None
    verdict: dict[str, Any]
    asks_first: bool
    outcome: str
    decision: str
    summary: str


def situation_in(state: State) -> Situation:
    return convert(state["situation"], Situation)


def options_in(state: State) -> list[Option]:
    return convert(state["options"], list[Option])


def verdict_in(state: State) -> Verdict:
    return convert(state["verdict"], Verdict)
