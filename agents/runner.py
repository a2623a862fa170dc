"""Takes a run as far as it can go. All that it knows comes from rows and the checkpoint."""

import logging
from typing import Any

from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.types import Command
from psycopg import Connection

from agents import checkpoints, runs, workflows
from agents.models import ApprovalStatus, Run, RunStatus

logger = logging.getLogger(__name__)

STEP_LIMIT = 100
RUN_LOCKS = 1  # The first half of a two-part advisory lock key.


def advance(run_id: int, *, queue: str) -> None:
    with checkpoints.connect() as link:
        if not _try_lock(link, run_id):
            return
        try:
            if run := runs.begin_attempt(run_id, queue=queue):
                _attempt(run, PostgresSaver(link))
        finally:
            if not link.broken:
                link.execute("SELECT pg_advisory_unlock_all()")  # Closing would release it a moment too late.
    # A decision that came while the lock was held sent its message in vain.
    if woken := Run.objects.filter(pk=run_id, status=RunStatus.QUEUED, attempts=0).first():
        runs.nudge(woken)


def _try_lock(link: Connection[Any], run_id: int) -> bool:
    """LangGraph takes no lock. This one lives and dies with the connection that writes the checkpoints."""
    return bool(next(link.execute("SELECT pg_try_advisory_lock(%s, %s) AS held", [RUN_LOCKS, run_id % 2**31]))["held"])


def _attempt(run: Run, saver: PostgresSaver) -> None:
    config = {"configurable": {"thread_id": str(run.pk)}, "recursion_limit": STEP_LIMIT, "run_name": run.kind}
    try:
        graph = workflows.get(run.kind).build_graph().compile(checkpointer=saver)
        saved = graph.get_state(config)
        start: Any = None if saved.created_at else run.input
        if saved.interrupts:
            if not _was_woken(run):
                runs.pause(run)
                return
            # The value means nothing: the node reads the Approval row. The id opens this one gate only.
            start = Command(resume={saved.interrupts[0].id: True})
        state = graph.invoke(start, config, durability="sync")
    except Exception as error:
        logger.exception("Attempt %s at %s failed", run.attempts, run)
        runs.retry_soon(run, error)
        return
    if "__interrupt__" in state:
        runs.pause(run)
    else:
        runs.finish(run, decision=state.get("decision", ""), summary=state.get("summary", ""))


def _was_woken(run: Run) -> bool:
    """False if the worker died between the interrupt and the pause, which then has still to happen."""
    approval = run.approvals.latest("id")
    if approval.status == ApprovalStatus.APPROVED:
        return workflows.get(run.kind).queue_after_approval in (None, run.queue)
    return approval.status != ApprovalStatus.PENDING
