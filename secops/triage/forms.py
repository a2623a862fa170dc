"""The forms that an investigator fills in, whether it is a model or rules."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from agents.llm.provider import ModelText
from secops.entities import Kind


class Form(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Lookup(Form):
    kind: Kind
    value: ModelText


class PageRequest(Form):
    path: ModelText = Field(description="A path from the `links` of a page that you have read.")


class Claim(Form):
    text: ModelText
    evidence: list[int] = Field(min_length=1, max_length=20, description="The numbers of the evidence that shows it.")


class Option(Form):
    option: ModelText
    assessment: ModelText


class Proposal(Form):
    system: ModelText
    action: ModelText
    target: ModelText
    minutes: int | None = Field(
        default=None, gt=-(2**31), lt=2**31, description="For an action that ends by itself; null for its usual length."
    )
    evidence: list[int] = Field(min_length=1, max_length=20)


class Findings(Form):
    verdict: Literal["true_positive", "false_positive", "benign", "insufficient_data"]
    summary: ModelText = Field(description="Two or three plain sentences that add nothing to the claims.")
    claims: list[Claim] = Field(min_length=1, max_length=20)
    options: list[Option] = Field(max_length=20, description="What could be done, doing nothing included.")
    proposal: Proposal | None = Field(default=None, description="At most one action from the catalogue, or null.")
