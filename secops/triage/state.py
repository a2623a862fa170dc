from operator import add
from typing import Annotated, Any, TypedDict


class State(TypedDict, total=False):
    """Plain JSON, so that a paused run outlives a change to the classes."""

    alert_id: int
    prompt: str
    transcript: Annotated[list[dict[str, Any]], add]
    calls: list[dict[str, Any]]
    """What the investigator has asked for and not yet been given."""
    evidence_count: int
    rules_because: str
    """Why rules have taken over from the model, for the rest of the run."""
    findings: dict[str, Any] | None
    author: str
    proposal: dict[str, Any] | None
    outcome: str
    decision: str
    summary: str
