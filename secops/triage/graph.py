"""The triage graph, and its half that waits for a person and acts. No model runs after the approval."""

from langgraph.graph import END, START, StateGraph

from agents import actions, approvals
from agents.models import Action, Approval, ApprovalStatus, Run
from agents.steps import Conclusion, gate, step
from secops import remediation
from secops.models import Alert, AlertStatus
from secops.triage import inquiry
from secops.triage.state import State


def build() -> StateGraph[State]:
    graph = StateGraph(State)
    graph.add_node("plan", step(inquiry.plan))
    graph.add_node("act", step(inquiry.act))
    graph.add_node("reflect", step(inquiry.reflect))
    graph.add_node("approval", gate(_propose))
    graph.add_node("execute", step(execute))
    graph.add_node("finish", step(finish))

    graph.add_edge(START, "plan")
    graph.add_edge("plan", "act")
    graph.add_edge("act", "reflect")
    graph.add_conditional_edges("reflect", _after_reflection, ["act", "approval", "finish"])
    graph.add_conditional_edges("approval", _after_approval, ["execute", "finish"])
    graph.add_edge("execute", "finish")
    graph.add_edge("finish", END)
    return graph


def build_undo() -> StateGraph[State]:
    return StateGraph(State).add_node("undo", step(undo)).add_edge(START, "undo").add_edge("undo", END)


def _after_reflection(state: State) -> str:
    if not state.get("findings"):
        return "act"
    return "approval" if state.get("proposal") else "finish"


def _after_approval(state: State) -> str:
    return "execute" if state["outcome"] == ApprovalStatus.APPROVED else "finish"


def _propose(run: Run, state: State) -> Conclusion:
    alert = Alert.objects.select_for_update(no_key=True).get(pk=state["alert_id"])
    Run.objects.select_for_update(no_key=True).get(pk=run.pk)
    proposed = approvals.propose(run, **(state["proposal"] or {}))
    if alert.status == AlertStatus.CLOSED:
        approvals.withdraw(run, "Its alert was closed.")
    return Conclusion(f"Nothing is done unless a person approves: {proposed}.", state["proposal"], {})


def execute(run: Run, state: State) -> Conclusion:
    approved = run.approvals.get()
    return _account_of(approved, actions.carry_out(approved, remediation.Remediation(approved)))


def undo(run: Run, state: State) -> Conclusion:
    approved = run.approvals.get()
    return _account_of(approved, remediation.undo(approved))


def _account_of(approved: Approval, action: Action) -> Conclusion:
    summary = f"{action.get_status_display()}: {action}. {action.detail}"
    return Conclusion(summary, {"digest": approved.digest}, {"summary": summary})


def finish(run: Run, state: State) -> Conclusion:
    report = run.report
    if "summary" in state:
        ending = state["summary"]
    elif "outcome" in state:
        ending = f"The proposal was {state['outcome']}, so nothing was changed."
    else:
        ending = "No action was proposed."
    summary = f"{report.get_verdict_display()}. {ending}"
    return Conclusion(summary, {}, {"decision": report.verdict, "summary": summary})
