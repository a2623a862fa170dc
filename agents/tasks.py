from typing import Any

from celery import Task, shared_task

from agents import approvals, runs


@shared_task(bind=True)
def advance_run(task: Task, run_id: int) -> None:
    from agents import runner  # noqa: PLC0415 - keeps LangGraph out of processes that run no graph

    delivery: Any = task.request.delivery_info
    runner.advance(run_id, queue=delivery["routing_key"])


@shared_task
def sweep() -> None:
    approvals.expire_overdue()
    runs.nudge_overdue()
