"""One turn of the investigator that is a model, within its limits."""

from typing import Any

from django.conf import settings
from pydantic import ValidationError

from agents import llm, usage
from agents.llm.provider import Call, Provider, Tool, Turn
from agents.models import Run
from secops import policy
from secops.investigations import RUN_KIND
from secops.models import Evidence
from secops.triage import prompts, tools
from secops.triage.forms import Findings

CONCLUDE = Tool("conclude", prompts.CONCLUDE, Findings)


def provider() -> Provider | None:
    return llm.choose_provider(settings.ENV.triage_provider, preferred="anthropic")


def opening(prompt: str, alert: Evidence) -> dict[str, Any]:
    catalogue = [
        {"system": system.slug, "action": remedy.name, "target_kind": remedy.kind, "effect": remedy.effect}
        | ({"usual_minutes": remedy.minutes[0], "most_minutes": remedy.minutes[1]} if remedy.minutes else {})
        for system, remedy in policy.catalogue()
    ]
    return {"user": llm.as_json({"request": prompt, "alert": tools.for_model(alert), "catalogue": catalogue})}


def take_turn(run: Run, transcript: list[dict[str, Any]]) -> llm.Consultation[Turn]:
    model, used, config = provider(), usage.of_run(run), settings.ENV
    if model is None:
        return llm.Consultation(failure=llm.NO_MODEL)
    offered = [*(tool.offer for tool in tools.available().values()), CONCLUDE]
    most = usage.most_for_a_call(model, len(llm.as_json(transcript)) + len(prompts.INSTRUCTIONS) + 1000 * len(offered))
    seconds_left = config.triage_max_seconds - used.seconds
    if used.model_turns >= config.triage_max_turns:
        return llm.Consultation(failure=f"The model used its {config.triage_max_turns} turns.")
    if used.tokens_in + used.tokens_out + most.tokens_in + most.tokens_out > config.triage_max_tokens:
        return llm.Consultation(failure=f"Another turn could pass the limit of {config.triage_max_tokens:,} tokens.")
    if seconds_left <= 0:
        return llm.Consultation(failure=f"The run used its {config.triage_max_seconds:g} seconds.")
    if usage.spent_today_usd(RUN_KIND) + most.cost_usd > config.triage_daily_usd:
        return llm.Consultation(failure=f"Another turn could pass the daily cap of ${config.triage_daily_usd:g}.")
    return llm.converse(
        model, instructions=prompts.INSTRUCTIONS, transcript=transcript, tools=offered, seconds=seconds_left
    )


def read_findings(run: Run, call: Call) -> Findings | str:
    """The model's findings, or what it has to correct in them."""
    try:
        findings = Findings.model_validate(call.arguments)
    except ValidationError as error:
        return "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:5])
    stored = dict(run.evidence.values_list("number", "failed"))
    cited = [number for claim in findings.claims for number in claim.evidence]
    if missing := set(cited + (findings.proposal.evidence if findings.proposal else [])) - stored.keys():
        return f"There is no evidence {min(missing)}."
    if findings.proposal and all(stored[number] for number in findings.proposal.evidence):
        return "A proposal cannot rest on failed lookups alone."
    return findings
