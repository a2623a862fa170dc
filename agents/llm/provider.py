"""What a provider must do."""

from dataclasses import dataclass
from typing import Annotated, Protocol

from pydantic import AfterValidator, BaseModel, Field

from audit.canonical import storable

MAX_TOKENS_OUT = 4096
ModelText = Annotated[str, AfterValidator(lambda text: storable(text)[:2000])]
TokenCount = Annotated[int, Field(ge=0, lt=2**31)]


@dataclass(frozen=True)
class Question:
    instructions: str
    facts: str
    form: type[BaseModel]


class Reply(BaseModel):
    text: str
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

    async def ask(self, question: Question) -> Reply: ...
