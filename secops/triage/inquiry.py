"""The read-only half of the graph: plan, act and reflect."""

import time
from dataclasses import replace
from typing import Any

from django.conf import settings
from django.template.defaultfilters import pluralize

from agents import llm, usage
from agents.llm.provider import Call, Turn
from agents.models import Run
from agents.steps import Conclusion
from audit.refusals import Refused
from secops import policy
from secops.models import Alert, Report, Verdict
from secops.triage import by_model, by_rules, tools
from secops.triage.forms import Findings, Proposal
from secops.triage.state import State

MOST_EVIDENCE = 60
MOST_STEPS = 70


def plan(run: Run, state: State) -> Conclusion:
    alert = tools.record_alert(run, Alert.objects.get(pk=state["alert_id"]))
    opening = by_model.opening(state["prompt"], alert)
    planned = _think(run, {**state, "transcript": [opening], "evidence_count": 1})
    transcript = [opening, *planned.output.get("transcript", [])]
    return replace(planned, output=planned.output | {"transcript": transcript, "evidence_count": 1})


def act(run: Run, state: State) -> Conclusion:
    alert, count = Alert.objects.get(pk=state["alert_id"]), state["evidence_count"]
    deadline = time.monotonic() + settings.ENV.triage_max_seconds - usage.of_run(run).seconds
    results, failures = [], 0
    for call in map(Call.model_validate, state["calls"]):
        if call.error or count >= MOST_EVIDENCE or time.monotonic() > deadline:
            results.append({"id": call.id, "failed": True, "content": call.error or "No more lookups can be made."})
            continue
        count += 1
        evidence = tools.perform(run, alert, call, number=count)
        failures += evidence.failed
        results.append({"id": call.id, "failed": evidence.failed, "content": llm.as_json(tools.for_model(evidence))})
    made = count - state["evidence_count"]
    reasoning = f"Made {made} lookup{pluralize(made)}" + (f", of which {failures} failed." if failures else ".")
    transcript = [{"results": results}] if results and not state.get("rules_because") else []
    return Conclusion(reasoning, state["calls"], {"transcript": transcript, "calls": [], "evidence_count": count})


def reflect(run: Run, state: State) -> Conclusion:
    thought = Conclusion("The plan needed no lookup.", {}, {}) if state.get("findings") else _think(run, state)
    now: Any = {**state, **thought.output}
    if not now.get("findings"):
        return thought

    findings, proposal, refusal = Findings.model_validate(now["findings"]), None, ""
    try:
        proposal = findings.proposal and _checked(run, findings.proposal)
    except Refused as error:
        refusal = str(error)
    parts = findings.model_dump(exclude={"proposal"})
    Report.objects.update_or_create(run=run, defaults={**parts, "author": now["author"], "refusal": refusal})
    Alert.objects.filter(pk=state["alert_id"]).update(agent_verdict=findings.verdict)

    reasoning = f"{Verdict(findings.verdict).label}. {findings.summary}"
    if refusal:
        reasoning += f" Code dropped the proposed action. {refusal}"
    asked = thought.consultation and replace(thought.consultation, overruled=bool(refusal and now["author"]))
    return Conclusion(reasoning, thought.inputs, thought.output | {"proposal": proposal}, consultation=asked)


def _think(run: Run, state: State) -> Conclusion:
    """The next lookups or the findings: from the model while it works, and from rules once it has not."""
    inputs = {"evidence": state["evidence_count"]}
    asked: llm.Consultation[Turn] = llm.Consultation(failure=state.get("rules_because", ""))
    if not asked.failure:
        asked = by_model.take_turn(run, state["transcript"])
    if turn := asked.answer:
        output = {
            "transcript": [{"assistant": turn.message, "model": asked.model}],
            **_requests(run, turn, asked.model),
        }
        return Conclusion(turn.text or _described(turn.calls), inputs, output, consultation=asked)

    may_go_on = (
        state["evidence_count"] < MOST_EVIDENCE
        and usage.of_run(run).seconds < settings.ENV.triage_max_seconds
        and run.steps.count() < MOST_STEPS
    )
    if calls := by_rules.next_lookups(run) if may_go_on else []:
        output = {"rules_because": asked.failure, "calls": [call.model_dump() for call in calls]}
        return Conclusion(_described(calls), inputs, output, consultation=asked)
    output = {
        "rules_because": asked.failure,
        "calls": [],
        "findings": by_rules.conclude(run).model_dump(),
        "author": "",
    }
    return Conclusion("There is nothing more to look up.", inputs, output, consultation=asked)


def _requests(run: Run, turn: Turn, model: str) -> dict[str, Any]:
    calls = []
    for call in turn.calls:
        if call.name == by_model.CONCLUDE.name:
            alone = len(turn.calls) == 1
            findings = by_model.read_findings(run, call) if alone else "Conclude alone, after seeing the results."
            if isinstance(findings, Findings):
                return {"calls": [], "findings": findings.model_dump(), "author": model}
            call = call.model_copy(update={"error": findings})
        calls.append(call.model_dump())
    return {"calls": calls}


def _described(calls: list[Call]) -> str:
    subjects = dict.fromkeys(call.describe() for call in calls if call.name != by_model.CONCLUDE.name)
    return f"Look up {', '.join(subjects)}."[:2000] if subjects else "Offered its findings."


def _checked(run: Run, proposal: Proposal) -> dict[str, Any]:
    """The exact action to put before a person. Its parameters are made here, not taken from the model."""
    system, remedy = policy.check(run, system=proposal.system, action=proposal.action, target=proposal.target)
    parameters = remedy.particulars(Alert.objects.get(pk=run.input["alert_id"]))
    if remedy.minutes:
        usual, longest = remedy.minutes
        parameters["minutes"] = usual if proposal.minutes is None else proposal.minutes
        if not 1 <= parameters["minutes"] <= longest:
            raise Refused(f"{remedy.name} lasts from 1 to {longest:,} minutes.")
    action = {"system": system.slug, "system_digest": system.digest, "action": remedy.name, "target": proposal.target}
    return action | {"parameters": parameters}
