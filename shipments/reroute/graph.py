import time
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from langgraph.graph import END, START, StateGraph

from agents.steps import gate, step
from shipments.models import Shipment
from shipments.reroute import advice, nodes
from shipments.reroute.state import State


def build() -> StateGraph[State]:
    advice.provider()  # Imports its SDK now, outside any step's deadline.
    graph = StateGraph(State)
    graph.add_node("sentinel", step(nodes.sentinel))
    graph.add_node("environment", _paced(step(advice.environment)))
    graph.add_node("dispatcher", _paced(step(advice.dispatcher)))
    graph.add_node("supervisor", _paced(step(nodes.supervisor)))
    graph.add_node("approval", gate(nodes.ask))
    graph.add_node("execution", _paced(step(nodes.execution, atomic=True)))

    graph.add_edge(START, "sentinel")
    graph.add_conditional_edges("sentinel", _confirmation, {"confirmed": "environment", "not confirmed": "execution"})
    graph.add_edge("environment", "dispatcher")
    graph.add_edge("dispatcher", "supervisor")
    graph.add_conditional_edges("supervisor", _authority, {"ask first": "approval", "act": "execution"})
    graph.add_edge("approval", "execution")
    graph.add_edge("execution", END)
    return graph


def _confirmation(state: State) -> str:
    return "not confirmed" if "doubt" in state else "confirmed"


def _authority(state: State) -> str:
    return "ask first" if state["asks_first"] else "act"


def _paced(node: Callable[..., Any]) -> Callable[..., Any]:
    """Lets someone who is watching a simulation read each step. A real load never waits."""

    @wraps(node)
    def paced(state: State, **context: Any) -> Any:
        if "doubt" not in state and Shipment.objects.filter(pk=state["shipment_id"], simulated=True).exists():
            time.sleep(settings.ENV.sim_step_pause_seconds)
        return node(state, **context)

    return paced
