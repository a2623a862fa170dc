"""What a provider must do."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, Protocol

from pydantic import AfterValidator, BaseModel, Field

from audit.canonical import storable

MAX_TOKENS_OUT = 4096
MOST_CALLS_PER_TURN = 40
DEEPEST = 40


def _storable_json(value: Any, depth: int = 0) -> Any:
    """Fit for jsonb and for a checkpoint, whose msgpack limits nesting and has no integer beyond 64 bits."""
    if depth > DEEPEST:
        raise ValueError("It is nested too deeply.")
    if isinstance(value, dict):
        return {storable(key): _storable_json(each, depth + 1) for key, each in value.items()}
    if isinstance(value, list):
        return [_storable_json(each, depth + 1) for each in value]
    if isinstance(value, int | float) and abs(value) >= 2**63:  # jsonb gives a large float back as an integer.
        return str(value)
    return storable(value) if isinstance(value, str) else value


ModelText = Annotated[str, AfterValidator(lambda text: storable(text)[:2000])]
ModelJson = Annotated[Any, AfterValidator(lambda value: _storable_json(value))]
TokenCount = Annotated[int, Field(ge=0, lt=2**31)]

Transcript = Sequence[dict[str, Any]]
"""Entries are {user: text}, {assistant: a Turn's message, model: name} or {results: [{id, failed, content}]}."""


class Price(NamedTuple):
    """US dollars for a million tokens."""

    tokens_in: float
    tokens_out: float

    def of(self, tokens_in: int, tokens_out: int) -> float:
        return (tokens_in * self.tokens_in + tokens_out * self.tokens_out) / 1e6


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    form: type[BaseModel]


@dataclass(frozen=True)
class Question:
    instructions: str
    transcript: Transcript
    form: type[BaseModel] | None = None
    tools: Sequence[Tool] = ()


class Call(BaseModel):
    id: ModelText
    name: ModelText
    arguments: ModelJson
    error: str = ""
    """Set by the caller, for a call that it will answer with a correction."""

    def describe(self) -> str:
        if isinstance(self.arguments, dict):
            return " ".join(str(value) for _, value in sorted(self.arguments.items()))[:300]
        return json.dumps(self.arguments)[:300]


class Turn(BaseModel):
    text: ModelText
    calls: list[Call] = Field(max_length=MOST_CALLS_PER_TURN)
    message: ModelJson
    """In the provider's own form, to be sent back unchanged."""


class Reply(BaseModel):
    text: str
    turn: Turn
    tokens_in: TokenCount
    tokens_out: TokenCount
    cut_short: str
    """The provider's reason, if the model refused or ran out of room."""


class ProviderError(Exception):
    def __init__(self, provider: str, error: Exception) -> None:
        # The provider's own message is left out: it can quote the key.
        status = getattr(error, "status_code", None)
        super().__init__(f"{provider} failed: {type(error).__name__}" + (f" (HTTP {status})." if status else "."))


class Provider(Protocol):
    model: str
    price: Price

    async def ask(self, question: Question) -> Reply: ...
