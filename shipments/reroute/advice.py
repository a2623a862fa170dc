"""The two steps that ask a model. Rules answer the same question when it does not."""

from typing import Any

from django.conf import settings
from msgspec.structs import replace

from agents import llm
from agents.llm.provider import Provider
from agents.models import Run
from agents.steps import Conclusion
from shipments import stores
from shipments.models import Shipment
from shipments.reroute import prompts
from shipments.reroute.nodes import weights
from shipments.reroute.prompts import Assessment, Cause, Risk, StorePick
from shipments.reroute.state import Situation, State, situation_in
from shipments.rules import ranking, travel
from shipments.rules.outlook import risk_index
from shipments.rules.ranking import Option, duration

DOOR_C_PER_HOUR = 6  # Faster than heat comes through the walls of a closed truck.
READINGS_SHOWN = 36


def provider() -> Provider | None:
    return llm.choose_provider(settings.ENV.reroute_provider, preferred="groq")


def environment(run: Run, state: State) -> Conclusion:
    situation = situation_in(state)
    newest, here = situation.readings[-1], situation.fix.point
    index = risk_index(
        out_of_band=situation.profile.side_of(newest.temp_c) is not None,
        severity=travel.severity_at(here, situation.hazards),
        in_hazard_zone=any(zone.covers(here) for zone in situation.hazards),
    )
    facts = {
        "band_c": [situation.profile.min_c, situation.profile.max_c],
        "rules": [limit.label for limit in situation.profile.limits],
        "readings": [
            {
                "minutes_ago": round((newest.at - each.at) / 60, 1),
                "cargo_c": each.temp_c,
                "outside_c": each.ambient_c,
            }
            for each in situation.readings[-READINGS_SHOWN:]
        ],
        "trend_c_per_hour": round(situation.outlook.slope_c_per_hour, 2),
        "may_be_a_door_or_defrost": situation.prospect.outlook.may_pass,
        "minutes_until_a_rule_trips": situation.minutes_left,
        "minutes_to_destination": situation.minutes_to_go,
        "hazards": [
            {
                "name": zone.name,
                "kind": zone.kind,
                "severity": zone.severity,
                "truck_is_inside": zone.covers(here),
            }
            for zone in situation.hazards
        ],
        "risk_index": index,
    }
    asked = llm.consult(provider(), instructions=prompts.ASSESS, facts=llm.as_json(facts), form=Assessment)
    assessment = asked.answer or assess_by_rules(situation)
    output = {
        "assessment": {"risk": assessment.risk, "cause": assessment.cause, "risk_index": index},
        "model_timed_out": asked.timed_out,
    }
    return Conclusion(assessment.reasoning, facts, output, assessment.confidence, asked)


def assess_by_rules(situation: Situation) -> Assessment:
    left = situation.minutes_left
    risk: Risk = "low" if left is None else "critical" if left < 60 else "high" if left < 240 else "medium"
    cause, why = _likely_cause(situation)
    confidence = 0.3 if cause == "unknown" else 0.6
    return Assessment(reasoning=f"The risk is {risk}. {why}", risk=risk, cause=cause, confidence=confidence)


def _likely_cause(situation: Situation) -> tuple[Cause, str]:
    newest, slope, profile = situation.readings[-1], situation.outlook.slope_c_per_hour, situation.profile
    outside = "" if newest.ambient_c is None else f" It is {newest.ambient_c:.0f} °C outside."
    around = [zone for zone in situation.hazards if zone.covers(situation.fix.point)]
    if situation.prospect.outlook.may_pass:
        return "unknown", "It is too early to tell a failure from a door, a defrost or a bad reading."
    if newest.temp_c < profile.middle_c:
        if newest.ambient_c is not None and newest.ambient_c < newest.temp_c:
            return "weather", f"The cargo is too cold, and the air is colder still.{outside}"
        return (
            "cooling_stuck_on",
            f"The cargo is too cold, which points to cooling that is stuck on.{outside}",
        )
    if slope >= DOOR_C_PER_HOUR:
        return (
            "door_open",
            f"The cargo is warming faster than a closed truck can, so a door may be open.{outside}",
        )
    if around:
        return (
            "weather",
            f"The truck is inside “{around[0].name}”, which is likely to be straining its cooling.{outside}",
        )
    if slope > 0:
        return (
            "cooling_failure",
            f"The cargo is warming with no hazard around it, so the cooling may have failed.{outside}",
        )
    return "unknown", f"The cargo is warm but no longer warming.{outside}"


def dispatcher(run: Run, state: State) -> Conclusion:
    situation, shipment = situation_in(state), Shipment.objects.get(pk=state["shipment_id"])
    candidates, excluded = stores.survey(shipment, situation.fix.point)
    ahead, road_kmh = travel.rest_of(shipment.route().points, situation.fix.point), settings.ENV.truck_speed_kmh
    candidates = [
        replace(each, nearing_minutes=round(travel.nearing_minutes(each.path[-1], ahead=ahead, road_kmh=road_kmh), 1))
        for each in candidates
    ]
    options = ranking.score(candidates, situation.prospect.likely)
    facts = {
        "units": shipment.units,
        "assessment": state["assessment"],
        "minutes_until_a_rule_trips": situation.minutes_left,
        "stores": [_described(option) for option in options],
    }
    output: dict[str, Any] = {"options": options, "excluded": excluded, "pick": None}
    if not options:
        reasons = "; ".join(f"{each.name}: {each.reason}" for each in excluded[:3]) or "none is registered"
        return Conclusion(f"No store is usable ({reasons}).", facts, output, confidence=1)

    asked: llm.Consultation[StorePick] = (
        llm.Consultation(failure="The model was too slow a step ago, so it was not asked again.")
        if state["model_timed_out"]
        else llm.consult(provider(), instructions=prompts.PICK, facts=llm.as_json(facts), form=StorePick)
    )
    pick = asked.answer
    if pick and (objection := ranking.objection(pick.store, options, weights())):
        objection = next((f"it is unusable: {each.reason}" for each in excluded if each.code == pick.store), objection)
        asked, pick = asked.overrule(f"The model picked “{pick.store[:60]}”, but {objection}."), None
    pick = pick or _pick_by_rules(options)
    return Conclusion(pick.reasoning, facts, output | {"pick": pick.store}, pick.confidence, asked)


def _pick_by_rules(options: list[Option]) -> StorePick:
    chosen = ranking.best(options, weights())
    among = (
        "the only usable store"
        if len(options) == 1
        else f"the {'best' if chosen.in_time else 'nearest'} of {len(options)} usable stores"
    )
    reasoning = (
        f"{chosen.store.name} is {among}: {chosen.store.km:.0f} km away, docked in {duration(chosen.store.minutes)}. "
        f"Safety {chosen.safety:.2f}, time {chosen.time:.2f}, cost {chosen.cost:.2f}."
    )
    return StorePick(reasoning=reasoning, store=chosen.store.code, confidence=chosen.total(weights()))


def _described(option: Option) -> dict[str, Any]:
    store = option.store
    return {
        **{name: getattr(store, name) for name in ("code", "name", "notes", "km", "minutes")},
        "reached_in_time": option.in_time,
        "scores": {
            "safety": option.safety,
            "time": option.time,
            "cost": option.cost,
            "total": option.total(weights()),
        },
    }
