"""A run's state changes. A run is a row with a due time; Celery is only ever nudged."""

import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from typing import Any

from celery import current_app
from django.db import models, transaction
from django.utils import timezone
from kombu.exceptions import OperationalError

from agents import actions, workflows
from agents.models import OPEN, WORKABLE, Action, ActionStatus, ApprovalStatus, Run, RunStatus
from audit import log
from audit.refusals import Refused

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 5
NUDGE_AGAIN_AFTER = timedelta(seconds=10)

_sender = ThreadPoolExecutor(1, "nudges")


def runs_about(about: models.Model) -> models.QuerySet[Run]:
    return Run.objects.filter(subject=log.subject_of(about))


def has_open_run(about: models.Model, kind: str) -> bool:
    return runs_about(about).filter(kind=kind, status__in=OPEN).exists()


def start_run(*, kind: str, about: models.Model, why: str, actor: log.Actor = log.SYSTEM, **state: Any) -> Run:
    """Queue a run in the caller's transaction, which must hold the subject's row lock."""
    if has_open_run(about, kind):
        raise Refused(f"A {kind} run for {about} is already under way.")
    run = Run.objects.create(
        kind=kind,
        subject=log.subject_of(about),
        queue=workflows.get(kind).queue,
        input=state,
        started_by=str(actor),
        due_at=timezone.now() + NUDGE_AGAIN_AFTER,
    )
    log.record(about, "run.started", why, actor=actor, run=run.pk)
    nudge(run)
    return run


def nudge(run: Run) -> None:
    def send() -> None:
        try:
            current_app.send_task("agents.tasks.advance_run", [run.pk], queue=run.queue, ignore_result=True)
        except OperationalError as error:
            logger.warning("The broker is down, so %s waits for the sweep: %s", run, error)

    # Not waited for: a broker that hangs must not hold up ingest.
    transaction.on_commit(lambda: _sender.submit(send), robust=True)


def nudge_overdue() -> None:
    """Guarantee progress after a lost message or a killed worker."""
    now = timezone.now()
    with transaction.atomic():
        overdue = Run.objects.filter(status__in=WORKABLE, due_at__lte=now).order_by("due_at")
        claimed = list(overdue.select_for_update(skip_locked=True, no_key=True)[:500])
        Run.objects.filter(pk__in=[run.pk for run in claimed]).update(due_at=now + NUDGE_AGAIN_AFTER)
        for run in claimed:
            nudge(run)


def begin_attempt(run_id: int, *, queue: str) -> Run | None:
    """Count an attempt before it is made, so that one that kills its worker counts too."""
    # A stale message on the old queue must not carry an approved run to a worker without its credentials.
    run = Run.objects.filter(pk=run_id, status__in=WORKABLE, queue=queue).first()
    if run is None:
        return None
    if run.attempts >= MAX_ATTEMPTS:
        _give_up(run)
        return None
    run.status, run.attempts = RunStatus.RUNNING, run.attempts + 1
    run.save(update_fields=["status", "attempts"])
    return run


def retry_soon(run: Run, error: Exception) -> None:
    run.status, run.summary = RunStatus.QUEUED, f"The last attempt ended in {type(error).__name__}."
    run.due_at = timezone.now() + timedelta(seconds=run.attempts)
    run.save(update_fields=["status", "summary", "due_at"])


def pause(run: Run) -> None:
    with transaction.atomic():
        run = Run.objects.select_for_update(no_key=True).get(pk=run.pk)
        run.status = RunStatus.WAITING
        run.save(update_fields=["status"])
        wake(run)  # The decision may have come before the pause.


def wake(run: Run) -> None:
    """Queue a waiting run whose approval has been settled. The caller holds the run's row lock."""
    approval = run.approvals.last()
    if run.status != RunStatus.WAITING or approval is None or approval.status == ApprovalStatus.PENDING:
        return
    if approval.status == ApprovalStatus.APPROVED:
        run.queue = workflows.get(run.kind).queue_after_approval or run.queue
    run.status, run.attempts, run.due_at = RunStatus.QUEUED, 0, timezone.now() + NUDGE_AGAIN_AFTER
    run.save(update_fields=["status", "queue", "attempts", "due_at"])
    nudge(run)


def finish(run: Run, *, decision: str, summary: str) -> None:
    run.decision = decision
    _end(run, RunStatus.FINISHED, summary)


def _give_up(run: Run) -> None:
    with transaction.atomic():
        workflows.get(run.kind).on_failure(run)  # First, because it locks the subject's row.
        for action in Action.objects.filter(approval__run=run, status=ActionStatus.ATTEMPTING):
            actions.settle(action, ActionStatus.UNKNOWN, "Its run failed before it could be read back.")
        _end(run, RunStatus.FAILED, f"Gave up after {run.attempts} attempts. {run.summary}".strip())


def _end(run: Run, status: RunStatus, summary: str) -> None:
    with transaction.atomic():
        run.status, run.summary, run.ended_at = status, summary, timezone.now()
        run.save(update_fields=["status", "decision", "summary", "ended_at"])
        log.record(run.subject, f"run.{status}", summary, run=run.pk, decision=run.decision)
