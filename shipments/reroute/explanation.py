"""Every option that a run weighed, and a replay of its decision from what it stored."""

from typing import Any

from msgspec import convert

from agents.models import Run
from shipments.reroute.state import Situation, options_in, situation_in, verdict_in
from shipments.rules import ranking
from shipments.rules.ranking import Verdict, Weights


def replay(state: Any, weights: Weights) -> Verdict:
    """Forecast, score and decide again, from the stored readings and trips alone."""
    from shipments.rules.forecast import foresee  # noqa: PLC0415 - NumPy is slow to import

    was = situation_in(state)
    ahead = foresee(
        was.readings, tally=was.tally, profile=was.profile, age_minutes=was.age_minutes, minutes_to_go=was.minutes_to_go
    )
    options = ranking.score([option.store for option in options_in(state)], ahead.likely)
    return ranking.decide(options, pick=state["pick"], weights=weights, prospect=ahead, minutes_to_go=was.minutes_to_go)


def explain(run: Run) -> dict[str, Any] | None:
    steps = {step.node: step for step in run.steps.all()}
    if "supervisor" not in steps:
        return None
    state: Any = {name: value for step in steps.values() for name, value in step.output.items()}
    situation, verdict = situation_in(state), verdict_in(state)
    weights = convert(steps["supervisor"].inputs["weights"], Weights)
    rows = [
        {
            "name": "No action: carry on",
            "chosen": verdict.store is None,
            "by_road": situation.to_go_by_road,
            **_on_docking(situation, situation.minutes_to_go),
        }
    ]
    for option in options_in(state):
        scores = {"option": option, "total": option.total(weights), "chosen": option.store == verdict.store}
        trip = {"name": option.store.name, "by_road": option.store.by_road}
        rows.append({**trip, **scores, **_on_docking(situation, option.store.minutes)})
    trips = zip(situation.profile.limits, situation.prospect.likely.trips_in, strict=True)
    return {
        "rows": rows,
        "excluded": state["excluded"],
        "rules": [(limit.label, minutes) for limit, minutes in trips],
        "replays": replay(state, weights) == verdict,
    }


def _on_docking(situation: Situation, minutes: float) -> dict[str, Any]:
    outlook, used = situation.prospect.outlook, situation.prospect.likely.used_after(minutes)
    temps = [
        curve.temp_c_after(minutes + situation.age_minutes) for curve in (outlook.likely, outlook.best, outlook.worst)
    ]
    return {
        "minutes": minutes,
        "temp_c": temps[0],
        "low_c": min(temps),
        "high_c": max(temps),
        "used": used,
        "trips": used >= 1,
    }
