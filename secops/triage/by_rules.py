"""The investigator that needs no model: it looks up every entity, then weighs the hints that came back."""

from collections import Counter
from typing import Any, NamedTuple

import msgspec

from agents.llm.provider import Call
from agents.models import Run
from secops import policy
from secops.consoles.base import Hint, Remedy
from secops.entities import Entity
from secops.models import Integration
from secops.triage import tools
from secops.triage.forms import Claim, Findings, Lookup, Option, Proposal

ENOUGH = 2
MOST_ENTITIES_FOLLOWED = 12
MOST_LISTED = 18


class Cited(NamedTuple):
    hint: Hint
    evidence: int


def next_lookups(run: Run) -> list[Call]:
    made, offered = set(run.evidence.values_list("tool", "question")), tools.available()
    calls = [
        (tool.system, Call(id="", name=name, arguments={"kind": entity.kind, "value": entity.value}))
        for entity in policy.known_entities(run)[:MOST_ENTITIES_FOLLOWED]
        for name, tool in offered.items()
        if tool.offer.form is Lookup and entity.kind in tool.reader.kinds
    ]
    return [call for system, call in calls if (system, call.describe()) not in made]


def conclude(run: Run) -> Findings:
    evidence = list(run.evidence.defer("data", "screenshot"))
    cited = [Cited(hint, each.number) for each in evidence for hint in msgspec.convert(each.hints, list[Hint])]
    failed = [each for each in evidence if each.failed]
    verdict, why = _weigh(cited, has_gaps=bool(failed))

    claims = [Claim(text=evidence[0].summary, evidence=[1])]
    claims += [
        Claim(text=each.hint.text, evidence=[each.evidence]) for each in cited if each.hint.stance != "contained"
    ]
    options, proposal = _choose_action(run, verdict, cited)
    gaps = f" {len(failed)} of {len(evidence) - 1} lookups failed." if failed else ""
    return Findings(
        verdict=verdict, summary=why + gaps, claims=claims[:MOST_LISTED], options=options, proposal=proposal
    )


def _threats(cited: list[Cited]) -> Counter[tuple[str, str]]:
    weights: Counter[tuple[str, str]] = Counter()
    for hint in {each.hint for each in cited if each.hint.stance == "threat"}:
        weights[hint.entity.key] += hint.weight
    return weights


def _weigh(cited: list[Cited], *, has_gaps: bool) -> tuple[Any, str]:
    suspects = [value for (_, value), weight in _threats(cited).most_common() if weight >= ENOUGH]
    excuse = next(
        (each.hint for each in cited if each.hint.stance in ("benign", "false_alarm") and each.hint.weight >= ENOUGH),
        None,
    )
    if suspects and excuse:
        return (
            "insufficient_data",
            f"The evidence conflicts: it implicates {suspects[0]}, and it also offers an innocent cause.",
        )
    if suspects:
        return "true_positive", f"The evidence implicates {' and '.join(suspects[:3])}, and nothing found explains it."
    if excuse and not has_gaps:
        return (
            "benign" if excuse.stance == "benign" else "false_positive",
            f"{excuse.text} Nothing found points to an attack.",
        )
    return "insufficient_data", "What could be read neither confirms the alert nor explains it."


def _choose_action(run: Run, verdict: str, cited: list[Cited]) -> tuple[list[Option], Proposal | None]:
    threats = _threats(cited)
    possible = [
        (system, remedy, entity)
        for entity in sorted(policy.known_entities(run), key=lambda each: -threats[each.key])
        for system, remedy in policy.catalogue()
        if remedy.kind == entity.kind
    ]
    options, proposal = [], None
    for system, remedy, entity in possible[:MOST_LISTED]:
        assessment = _objection(remedy, entity, verdict, threats[entity.key], cited)
        if not assessment and proposal:
            assessment = "Also supported, but by no more evidence. One action is proposed at a time."
        elif not assessment:
            proposal = _proposal(system, remedy, entity, cited)
            assessment = (
                "The evidence is strongest here." if remedy.contains else "It is a false alarm that will keep firing."
            )
        options.append(
            Option(
                option=f"{remedy.name.replace('_', ' ').capitalize()} {entity.value} ({system})", assessment=assessment
            )
        )
    inaction = (
        "Leaves things as they are, though there is cause to act." if proposal else "No available action is called for."
    )
    return [*options, Option(option="Do nothing", assessment=inaction)], proposal


def _objection(remedy: Remedy, entity: Entity, verdict: str, threat: int, cited: list[Cited]) -> str:
    if reason := policy.why_protected(entity):
        return f"Protected: {reason}."
    if done := [
        each.hint.text for each in cited if each.hint.stance == "contained" and each.hint.entity.key == entity.key
    ]:
        return done[0]
    if not remedy.contains:
        return "" if verdict == "false_positive" else "Only a false alarm should be hidden."
    if verdict != "true_positive":
        return "The alert is not confirmed."
    return "" if threat >= ENOUGH else "Too little of the evidence points at it."


def _proposal(system: Integration, remedy: Remedy, entity: Entity, cited: list[Cited]) -> Proposal:
    support = {each.evidence for each in cited if each.hint.entity.key == entity.key or not remedy.contains}
    return Proposal(system=system.slug, action=remedy.name, target=entity.value, evidence=sorted(support)[:MOST_LISTED])
