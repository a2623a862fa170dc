"""The steps that are code alone: confirming the trouble, deciding, and acting."""

from datetime import timedelta
from typing import Any

from django.conf import settings

from agents import approvals
from agents.models import ApprovalStatus, Run
from agents.steps import Conclusion
from audit.refusals import Refused
from shipments import diversions, incidents
from shipments.alarms import RESCUE_ALARMS, clear_alarms, raise_alarm
from shipments.clock import instant
from shipments.models import AlarmKind, Journey, Shipment
from shipments.reroute.state import Situation, State, options_in, situation_in, verdict_in
from shipments.roads import Roads
from shipments.rules import ranking, travel
from shipments.rules.exposure import one_per_instant
from shipments.rules.forecast import HISTORY_S, foresee, thinned
from shipments.rules.geometry import distance_km
from shipments.rules.position import Fix
from shipments.rules.ranking import Decision, Weights, duration
from shipments.rules.summary import Exposure
from shipments.telemetry import storage

NEARBY_HAZARD_KM = 100
ANSWER_WITHIN_MINUTES = 10  # After that the truck has moved too far for the plan to hold.
ROAD_CLOSED_MINUTES = 24 * 60
RETRY_AFTER = timedelta(minutes=1)


def weights() -> Weights:
    return Weights(settings.ENV.weight_safety, settings.ENV.weight_time, settings.ENV.weight_cost)


def sentinel(run: Run, state: State) -> Conclusion:
    shipment = Shipment.objects.with_state().get(pk=state["shipment_id"])
    exposure = shipment.exposure()
    inputs = {"journey": shipment.journey, "now": shipment.now, "exposure": exposure}
    if reason := _why_not_in_trouble(shipment, exposure):
        return Conclusion(reason, inputs, {"doubt": "no_trouble"}, confidence=1)
    if not (exposure.fix and incidents.is_recent(shipment, exposure.fix.at)):
        if not exposure.troubled:
            return Conclusion(
                "The cargo has drifted, but it is in its band.", inputs, {"doubt": "harmless"}, confidence=1
            )
        reason = "The load is in trouble, but with no recent position no store can be chosen."
        return Conclusion(reason, inputs, {"doubt": "no_position"}, confidence=1)

    situation = _worst_situation(shipment, exposure.fix)
    slope, left = round(situation.outlook.slope_c_per_hour, 1), situation.minutes_left
    if left is None and not exposure.troubled:
        reason = "The cargo has drifted, but it is in its band and no rule is forecast to trip."
        return Conclusion(reason, inputs, {"doubt": "harmless", "situation": situation}, confidence=1)
    trend = f"{'rising' if slope > 0 else 'falling'} {abs(slope):.1f} °C an hour" if slope else "steady"
    outcome = "no rule trips before it arrives" if left is None else f"a rule trips in about {duration(left)}"
    reasoning = (
        f"Confirmed: the cargo is at {situation.readings[-1].temp_c:.2f} °C and {trend}; its band is "
        f"{shipment.profile.min_c:g} to {shipment.profile.max_c:g} °C. At this rate {outcome}."
    )
    return Conclusion(reasoning, inputs, {"situation": situation}, confidence=1)


def _why_not_in_trouble(shipment: Shipment, exposure: Exposure) -> str | None:
    if shipment.journey != Journey.IN_TRANSIT:
        return f"The load is now {shipment.get_journey_display().lower()}, so there is nothing to decide."
    if not ((exposure.troubled or exposure.suspect) and exposure.newest):
        return "The load is steady in its band again."
    if not (exposure.suspect and incidents.is_recent(shipment, exposure.newest.at)):
        return "The reading that showed trouble is too old to divert a truck on."
    return None


def _worst_situation(shipment: Shipment, fix: Fix) -> Situation:
    """Each troubled device is forecast alone, and the one with the least time left stands."""
    zones, profile = shipment.hazard_zones(), shipment.profile
    way = Roads(fix.point, shipment.route().points, zones).to_destination()
    is_closed = bool(travel.closure_on(way.path, zones))
    to_go = round(way.minutes + settings.ENV.docking_minutes + ROAD_CLOSED_MINUTES * is_closed, 1)
    nearby = [zone for zone in zones if distance_km(fix.point, zone.centre) <= zone.radius_km + NEARBY_HAZARD_KM]

    situations = []
    for assignment in shipment.assignments.all():
        tally, newest = assignment.tally, assignment.tally.newest
        if not (tally.needs_watching and assignment.starts_at and incidents.is_recent(shipment, newest.at)):
            continue
        since = max(assignment.starts_at.timestamp(), newest.at - HISTORY_S)
        readings = one_per_instant(storage.samples_between(assignment.device_id, since, newest.at), profile)
        readings = thinned(readings)
        age = round(max(0, shipment.now.timestamp() - newest.at) / 60, 2)
        prospect = foresee(readings, tally=tally, profile=profile, age_minutes=age, minutes_to_go=to_go)
        situations.append(Situation(profile, readings, fix, tally, age, prospect, to_go, nearby, way.by_road))
    return min(situations, key=lambda each: float("inf") if each.minutes_left is None else each.minutes_left)


def supervisor(run: Run, state: State) -> Conclusion:
    situation, options = situation_in(state), options_in(state)
    terms: dict[str, Any] = {"pick": state["pick"], "weights": weights(), "minutes_to_go": situation.minutes_to_go}
    verdict = ranking.decide(options, prospect=situation.prospect, **terms)
    totals = {option.store.code: option.total(weights()) for option in options}
    asks_first = bool(verdict.store) and Shipment.objects.get(pk=state["shipment_id"]).asks_first
    output = {"verdict": verdict, "asks_first": asks_first}
    return Conclusion(verdict.reason, {**terms, "totals": totals}, output, confidence=1)


def ask(run: Run, state: State) -> Conclusion:
    store = state["verdict"]["store"]
    trip = {name: store[name] for name in ("name", "km", "minutes")}
    approvals.propose(
        run,
        action="divert_to",
        target=store["code"],
        parameters=trip,
        system="Sentinel",
        system_digest="",
        minutes=ANSWER_WITHIN_MINUTES,
    )
    return Conclusion(f"This load is diverted only if a dispatcher approves {store['name']}.", trip, {})


def execution(run: Run, state: State) -> Conclusion:
    """Everything may have changed since the first step, so it is all checked again under lock."""
    shipment = Shipment.objects.lock(state["shipment_id"])
    exposure = shipment.exposure()
    inputs = {"journey": shipment.journey, "newest": exposure.newest, "verdict": state.get("verdict")}

    def conclude(reasoning: str, decision: str, summary: str | None = None) -> Conclusion:
        return Conclusion(reasoning, inputs, {"decision": decision, "summary": summary or reasoning}, confidence=1)

    if reason := _why_not_in_trouble(shipment, exposure):
        return conclude(f"Nothing was changed. {reason}", Decision.CONTINUE)
    if "situation" in state:
        _publish_forecast(shipment, situation_in(state))
    if state.get("doubt") == "harmless":
        return conclude("The route is unchanged.", Decision.CONTINUE, "A drift inside the band needed nothing.")
    if "doubt" in state:
        if state["doubt"] == "no_position":
            _ring_only(
                shipment,
                AlarmKind.NO_POSITION,
                "The load is in trouble and cannot be located. Call the driver.",
            )
        incidents.try_again(shipment, after=RETRY_AFTER)
        return conclude("The route is unchanged. The load will be looked at again.", Decision.CONTINUE)

    verdict = verdict_in(state)
    if verdict.stranded:
        _ring_only(shipment, AlarmKind.NO_STORE, verdict.reason)
        incidents.try_again(shipment, after=RETRY_AFTER)
        return conclude("Raised an alarm. The search for a store will be repeated.", Decision.CONTINUE, verdict.reason)
    if verdict.store is None:
        clear_alarms(shipment, RESCUE_ALARMS)
        return conclude(
            "The route is unchanged. New readings will bring a new assessment.",
            Decision.CONTINUE,
            verdict.reason,
        )
    if state["asks_first"] and (status := run.approvals.get().status) != ApprovalStatus.APPROVED:
        if status == ApprovalStatus.REJECTED:
            shipment.incidents.filter(closed_at=None).update(hands_off=True)
            return conclude("A dispatcher rejected the diversion, so the load carries on.", Decision.CONTINUE)
        incidents.try_again(shipment, after=timedelta())
        return conclude(f"The request was {status}. A new run plans again from where the truck is now.", decision="")
    try:
        emergency = verdict.decision == Decision.EMERGENCY
        diversions.divert(
            shipment,
            to=verdict.store,
            fix=situation_in(state).fix,
            emergency=emergency,
            reason=verdict.reason,
            run=run,
        )
    except Refused as refusal:
        incidents.try_again(shipment, after=timedelta())
        return conclude(f"Not carried out: {refusal} A new run follows.", decision="")
    clear_alarms(shipment, RESCUE_ALARMS)
    reasoning = (
        f"Rechecked the load and the store, reserved {shipment.units:,} units at {verdict.store.name}, "
        "and issued the new route."
    )
    return conclude(reasoning, verdict.decision, verdict.reason)


def _publish_forecast(shipment: Shipment, situation: Situation) -> None:
    left = None if situation.prospect.outlook.may_pass else situation.minutes_left
    shipment.incidents.filter(closed_at=None).update(
        outlook=situation.prospect.outlook,
        outlook_from=instant(situation.readings[-1].at),
        trips_at=None if left is None else shipment.now + timedelta(minutes=left),
    )


def _ring_only(shipment: Shipment, kind: AlarmKind, message: str) -> None:
    clear_alarms(shipment, [each for each in RESCUE_ALARMS if each != kind])
    raise_alarm(shipment, kind, message)
