"""The investigator's tools. They are built from readers alone, so none of them can write."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import msgspec
from django.db import transaction
from pydantic import ValidationError

from agents.actions import TargetError
from agents.llm.provider import Call, Tool
from agents.models import Run
from audit import log
from audit.refusals import Refused
from secops import policy
from secops.consoles.base import Hint, Observation, PageReader, Reader
from secops.entities import distinct
from secops.models import Alert, Evidence, Integration
from secops.redaction import clean, redact
from secops.triage.forms import Lookup, PageRequest

MOST_DATA_CHARACTERS = 24_000
MANY_EVENTS = 5


@dataclass(frozen=True)
class ReadingTool:
    offer: Tool
    system: str
    reader: Reader
    use: Callable[[Run, Alert, Any], Observation]


def available() -> dict[str, ReadingTool]:
    tools = []
    for system in Integration.objects.filter(enabled=True):
        reader: Reader = system.adapter.reader(system.adapter.access(system, "READ"))
        if reader.kinds:
            offer = Tool(
                f"look_up_in_{system.slug}", f"{system}. {reader.tells} Kinds: {', '.join(reader.kinds)}.", Lookup
            )
            tools.append(ReadingTool(offer, system.name, reader, partial(_look_up, reader)))
        if isinstance(reader, PageReader):
            offer = Tool(f"open_page_in_{system.slug}", f"{system}. Opens an allowlisted page, read-only.", PageRequest)
            tools.append(ReadingTool(offer, system.name, reader, partial(_open_page, reader)))
    return {tool.offer.name: tool for tool in tools}


def _look_up(reader: Reader, run: Run, alert: Alert, asked: Lookup) -> Observation:
    # Otherwise a planted name could be looked up, appear in the evidence, and so become a target.
    entity = next((each for each in policy.known_entities(run) if each.key == (asked.kind, asked.value)), None)
    if entity is None:
        raise Refused("That is not an entity of this alert or its evidence.")
    if entity.kind not in reader.kinds:
        raise Refused(f"This system knows nothing of the kind {entity.kind}.")
    return reader.look_up(entity, alert)


def _open_page(reader: PageReader, run: Run, alert: Alert, asked: PageRequest) -> Observation:
    return reader.open_page(asked.path)


def perform(run: Run, alert: Alert, call: Call, *, number: int) -> Evidence:
    """Make one call and store what came of it, a failure included."""
    if stored := run.evidence.filter(number=number).first():
        return stored
    tool, question = available().get(call.name), call.describe()
    if tool is None:
        return _store(run, number, call.name, question, Observation("No such tool was given."), failed=True)
    secrets = [tool.reader.access.optional_secret]
    try:
        observation = tool.use(run, alert, tool.offer.form.model_validate(call.arguments))
    except ValidationError as error:
        problem = f"The arguments do not fit: {error.errors()[0]['msg']}."
    except (Refused, TargetError) as error:
        problem = str(error)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        problem = f"The system's answer was not in the expected form ({type(error).__name__})."
    else:
        return _store(run, number, tool.system, question, observation, secrets=secrets)
    return _store(run, number, tool.system, question, Observation(problem), failed=True, secrets=secrets)


def record_alert(run: Run, alert: Alert) -> Evidence:
    """The alert is the first evidence, and the source of the first entities."""
    entities, severity = alert.known_entities, alert.get_severity_display().lower()
    hints = [
        Hint(
            each,
            "threat",
            f"{alert.source} saw {alert.events:,} events from the outside address {each.value}.",
            weight=2,
        )
        for each in entities
        if each.acting and each.is_outsider and alert.events >= MANY_EVENTS
    ]
    data = {"title": alert.title, "description": alert.description, "severity": severity, "status": alert.status}
    data |= {"events": alert.events, "first_at": alert.first_at.isoformat(), "raw": alert.raw}  # type: ignore[dict-item]
    summary = f"{alert.source} raised “{alert.title}” with {severity} severity."
    observation = Observation(summary, data, entities, hints)
    return run.evidence.filter(number=1).first() or _store(run, 1, "The alert", str(alert), observation)


def _store(
    run: Run,
    number: int,
    tool: str,
    question: str,
    seen: Observation,
    *,
    failed: bool = False,
    secrets: list[str] | None = None,
) -> Evidence:
    data = clean(seen.data, secrets or [])
    if len(encoded := msgspec.json.encode(data).decode()) > MOST_DATA_CHARACTERS:
        data = {"cut_short": encoded[:MOST_DATA_CHARACTERS]}
    with transaction.atomic():
        evidence = run.evidence.create(
            number=number,
            tool=redact(tool)[:100],
            question=redact(question)[:400],
            failed=failed,
            summary=redact(seen.summary, secrets or [])[:2000],
            data=data,
            entities=msgspec.to_builtins(distinct(seen.entities)),
            hints=[{**msgspec.to_builtins(hint), "text": redact(hint.text, secrets or [])} for hint in seen.hints],
            screenshot=seen.screenshot,
        )
        summary = f"{evidence}, {evidence.tool}: {evidence.summary}"
        log.record(
            run.subject, "lookup.failed" if failed else "lookup.made", summary, run=run.pk, question=evidence.question
        )
    return evidence


def for_model(evidence: Evidence) -> dict[str, Any]:
    return {
        "evidence": evidence.number,
        **{name: getattr(evidence, name) for name in ("failed", "summary", "entities", "data")},
    }
