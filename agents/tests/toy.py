"""A small graph that does some work, asks for approval and acts."""

from typing import TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

from agents import approvals
from agents.steps import Conclusion, step

calls = []
failures = []


class State(TypedDict, total=False):
    gated: bool
    decision: str


def prepare(run, state):
    calls.append("prepare")
    if state["gated"]:
        approvals.propose(run, action="open", target="door", parameters={}, system="house", system_digest="")
    return Conclusion("Prepared.", state, {})


def gate(state):
    if state["gated"]:
        interrupt("approval")
    return {}


def conclude(run, state):
    calls.append("conclude")
    if failures:
        raise failures.pop()
    return Conclusion("Done.", state, {"decision": run.approvals.get().status if state["gated"] else "done"})


def build():
    nodes = [("prepare", step(prepare, atomic=True)), ("gate", gate), ("conclude", step(conclude))]
    return StateGraph(State).add_sequence(nodes).add_edge(START, "prepare")
