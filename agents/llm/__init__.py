"""One way to ask either provider. A failure is a result, never an exception: rules take over."""

import asyncio
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Generic, Self, TypeVar

from django.conf import settings
from pydantic import BaseModel, ValidationError

from agents.llm.provider import Provider, ProviderError, Question
from audit.canonical import storable

AnswerT = TypeVar("AnswerT", bound=BaseModel)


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

    def overrule(self, why: str) -> Self:
        return replace(self, failure=why, overruled=True)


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
    if provider is None:
        return Consultation(failure="No model is configured.")
    asked: Consultation[AnswerT] = Consultation(model=provider.model)
    deadline = settings.ENV.model_deadline_seconds
    try:
        # An SDK's own timeout applies to each read, so a server that drips bytes would outlast it.
        reply = asyncio.run(asyncio.wait_for(provider.ask(Question(instructions, facts, form)), deadline))
    except TimeoutError:
        return replace(asked, failure=f"The model gave no answer within {deadline:g} s.", timed_out=True)
    except ProviderError as error:
        return replace(asked, failure=str(error))
    except (AttributeError, LookupError, TypeError, ValueError):  # The SDKs do not validate what they parse.
        return replace(asked, failure="The provider's answer was malformed.")

    asked = replace(asked, raw_output=storable(reply.text), tokens_in=reply.tokens_in, tokens_out=reply.tokens_out)
    if reply.cut_short:
        return replace(asked, failure=f"The model stopped without an answer ({storable(reply.cut_short)}).")
    try:
        return replace(asked, answer=form.model_validate_json(reply.text))
    except ValidationError as error:
        return replace(asked, failure=f"The model's answer did not fit the form: {error.errors()[0]['msg']}.")
