import threading
from collections.abc import Callable
from functools import wraps
from typing import Any

from celery import Task, shared_task

from agents import approvals, runs


def one_at_a_time(task: Callable[[], None]) -> Callable[[], None]:
    """For a slow periodic task, which would otherwise take one more of its worker's threads on every beat."""
    busy = threading.Lock()

    @wraps(task)
    def unless_busy() -> None:
        if busy.acquire(blocking=False):
            try:
                task()
            finally:
                busy.release()

    return unless_busy


@shared_task(bind=True)
def advance_run(task: Task, run_id: int) -> None:
    from agents import runner  # noqa: PLC0415 - keeps LangGraph out of processes that run no graph

    delivery: Any = task.request.delivery_info
    runner.advance(run_id, queue=delivery["routing_key"])


@shared_task
def sweep() -> None:
    approvals.expire_overdue()
    runs.nudge_overdue()
