"""Turns a plain function into a graph node that leaves a Step behind."""

import hashlib
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import msgspec
from django.db import transaction
from langchain_core.runnables import RunnableConfig
from langgraph.types import interrupt

from agents.llm import Consultation
from agents.models import Run, Step
from audit import log
from audit.canonical import canonical_json


@dataclass(frozen=True)
class Conclusion:
    reasoning: str
    inputs: Any
    output: dict[str, Any]
    """Merged into the graph's state."""
    confidence: float | None = None
    consultation: Consultation | None = None


def current_run(config: RunnableConfig) -> Run:
    return Run.objects.get(pk=config["configurable"]["thread_id"])


def step(think: Callable[[Run, Any], Conclusion], *, atomic: bool = False) -> Callable[..., Any]:
    """A node whose work is done once, even if its worker dies before the checkpoint.

    An `atomic` node commits its effects together with its Step, and must make no network call.
    """

    def node(state: Any, config: RunnableConfig) -> Any:
        run, metadata = current_run(config), config["metadata"]
        if done := run.steps.filter(position=metadata["langgraph_step"]).first():
            return done.output
        started = time.monotonic()
        with transaction.atomic() if atomic else nullcontext():
            conclusion = think(run, state)
            stored = Step(
                run=run,
                position=metadata["langgraph_step"],
                node=metadata["langgraph_node"],
                duration_ms=round((time.monotonic() - started) * 1000),
            )
            _store(stored, conclusion)
        return stored.output

    return node


def _store(step: Step, conclusion: Conclusion) -> None:
    step.inputs, step.output = msgspec.json.decode(msgspec.json.encode([conclusion.inputs, conclusion.output]))
    step.reasoning, step.confidence, step.source = conclusion.reasoning, conclusion.confidence, "code"
    if asked := conclusion.consultation:
        step.source = "rules" if asked.failure else "model"
        step.model, step.raw_output = asked.model, asked.raw_output
        step.fallback_reason, step.overruled = asked.failure, asked.overruled
        step.tokens_in, step.tokens_out, step.cost_usd = asked.tokens_in, asked.tokens_out, asked.cost_usd
    with transaction.atomic(savepoint=False):
        step.save()
        log.record(
            step.run.subject,
            f"step.{step.node}",
            step.reasoning,
            run=step.run_id,
            source=step.source,
            model=step.model,
            fallback_reason=step.fallback_reason,
            overruled=step.overruled,
            output={name: value for name, value in step.output.items() if name != "transcript"},
            inputs_sha256=hashlib.sha256(canonical_json(step.inputs).encode()).hexdigest(),
        )


def gate(propose: Callable[[Run, Any], Conclusion]) -> Callable[..., Any]:
    """A node that stores a proposal and waits for its answer, which it leaves in the state as `outcome`."""

    def node(state: Any, config: RunnableConfig) -> Any:
        # On resuming this runs again from the top, and the stored step keeps it from proposing twice.
        step(propose, atomic=True)(state, config)
        interrupt("approval")
        return {"outcome": current_run(config).approvals.get().status}

    return node
