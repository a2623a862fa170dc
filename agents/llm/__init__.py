"""One way to ask either provider. A failure is a result, never an exception: rules take over."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any, Generic, Self, TypeVar

import msgspec
from django.conf import settings
from pydantic import BaseModel, ValidationError

from agents.llm.provider import Provider, ProviderError, Question, Reply, Tool, Transcript, Turn
from audit.canonical import storable

AnswerT = TypeVar("AnswerT", bound=BaseModel)
NO_MODEL = "No model is configured."


@dataclass(frozen=True)
class Consultation(Generic[AnswerT]):
    answer: AnswerT | None = None
    failure: str = ""
    """Why the model's answer does not stand."""
    overruled: bool = False
    timed_out: bool = False
    model: str = ""
    raw_output: str = ""
    tokens_in: int = 0
    tokens_out: int = 0
    cost_usd: float = 0

    def overrule(self, why: str) -> Self:
        return replace(self, failure=why, overruled=True)


def as_json(facts: Any) -> str:
    """Facts as a model is shown them."""
    return msgspec.json.encode(facts).decode()


def choose_provider(setting: str, *, preferred: str) -> Provider | None:
    """`auto` means the preferred provider if it has a key, and otherwise the other one."""
    keys = {"groq": settings.ENV.groq_api_key, "anthropic": settings.ENV.anthropic_api_key}
    for name in [preferred, *keys] if setting == "auto" else [setting]:
        if keys.get(name):
            # An SDK takes a second or two to import, so only the one in use is loaded.
            provider: Provider = import_module(f"agents.llm.{name}").Client(keys[name])
            return provider
    return None


def consult(provider: Provider | None, *, instructions: str, facts: str, form: type[AnswerT]) -> Consultation[AnswerT]:
    """One question, answered in a given form."""
    if provider is None:
        return Consultation(failure=NO_MODEL)
    asked, reply = _ask(provider, Question(instructions, [{"user": facts}], form), settings.ENV.model_deadline_seconds)
    try:
        return replace(asked, answer=form.model_validate_json(reply.text)) if reply else asked
    except ValidationError as error:
        return replace(asked, failure=f"The model's answer did not fit the form: {error.errors()[0]['msg']}.")


def converse(
    provider: Provider, *, instructions: str, transcript: Transcript, tools: Sequence[Tool], seconds: float
) -> Consultation[Turn]:
    """The next turn of a conversation in which the model has to call a tool."""
    if any(entry.get("model", provider.model) != provider.model for entry in transcript):
        return Consultation(failure="The model was changed during the run.")
    asked, reply = _ask(provider, Question(instructions, transcript, tools=tools), seconds)
    if reply is None:
        return asked
    asked = replace(asked, raw_output=json.dumps(reply.turn.message, indent=1))
    return (
        replace(asked, answer=reply.turn) if reply.turn.calls else replace(asked, failure="The model called no tool.")
    )


def _ask(provider: Provider, question: Question, seconds: float) -> tuple[Consultation[Any], Reply | None]:
    asked: Consultation[Any] = Consultation(model=provider.model)
    try:
        # An SDK's own timeout applies to each read, so a server that drips bytes would outlast it.
        reply = asyncio.run(asyncio.wait_for(provider.ask(question), seconds))
    except TimeoutError:
        return replace(asked, failure=f"The model gave no answer within {round(seconds, 1):g} s.", timed_out=True), None
    except ProviderError as error:
        return replace(asked, failure=str(error)), None
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):  # The SDKs do not validate.
        return replace(asked, failure="The provider's answer was malformed."), None

    asked = replace(
        asked,
        raw_output=storable(reply.text),
        tokens_in=reply.tokens_in,
        tokens_out=reply.tokens_out,
        cost_usd=provider.price.of(reply.tokens_in, reply.tokens_out),
    )
    if reply.cut_short:
        return replace(asked, failure=f"The model stopped without an answer ({storable(reply.cut_short)})."), None
    return asked, reply
