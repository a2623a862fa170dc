"""Starting an investigation, and closing its alert."""

import re
import time
from collections.abc import Iterable
from datetime import timedelta

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import connection, transaction
from django.utils import timezone

from agents import approvals, runs
from agents.models import OPEN, WORKABLE, ApprovalStatus, Run
from audit import log
from audit.refusals import Refused
from secops.models import Alert, AlertStatus
from secops.redaction import redact
from secops.severity import Severity

RUN_KIND = "triage"
DECLINED = [ApprovalStatus.REJECTED, ApprovalStatus.EXPIRED, ApprovalStatus.WITHDRAWN]
MOST_UNASKED_AT_ONCE = 4
WORTH_TRIAGING_FOR = timedelta(hours=24)


def start(prompt: str, *, actor: log.Actor) -> Run:
    """Investigate the alert that a prompt names by number."""
    numbers = {int(each) for each in re.findall(r"(?i)(?:#|\balert\s|^)\s*(\d{1,18})\b(?![.:]\d)", prompt)}
    if len(numbers) != 1:
        raise ValidationError({"prompt": "Name one alert by its number, as in: Triage alert #1407"})
    _let_a_declined_run_end(min(numbers))
    with transaction.atomic():
        alert = Alert.objects.select_for_update(no_key=True).filter(pk__in=numbers).first()
        if alert is None:
            raise ValidationError({"prompt": f"There is no alert #{numbers.pop()}."})
        if alert.status == AlertStatus.CLOSED:
            raise Refused(f"{alert.closed_by} has closed {alert}.")
        return _start(alert, redact(prompt), actor)


def _let_a_declined_run_end(alert_id: int) -> None:
    """Its worker needs a moment, and someone who has just rejected a proposal may ask again at once."""
    declined = runs.runs_about(Alert(pk=alert_id)).filter(status__in=OPEN, approvals__status__in=DECLINED)
    deadline = time.monotonic() + 5
    while declined.exists() and time.monotonic() < deadline:
        time.sleep(0.05)


def start_unasked(severities: Iterable[int] = Severity) -> None:
    """Start on the worst waiting alerts, within a budget that a storm cannot stretch."""
    now = timezone.now()
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_xact_lock(hashtextextended('unasked triage', 0))")
        if not cursor.fetchone()[0]:
            return  # Someone else is spending the budget, and the sweep comes again.
        unasked = Run.objects.filter(kind=RUN_KIND, started_by=log.SYSTEM, created_at__gte=now - timedelta(hours=1))
        recent = list(unasked.values_list("status", "input__severity"))
        room = MOST_UNASKED_AT_ONCE - sum(status in WORKABLE for status, _ in recent)
        # Only runs on alerts as bad count against an alert, so routine noise cannot crowd out a critical one.
        for severity in sorted(severities, reverse=True):
            budget = settings.ENV.unasked_runs_per_hour - sum(other >= severity for _, other in recent)
            waiting = Alert.objects.filter(
                awaits_triage=True, severity=severity, received_at__gte=now - WORTH_TRIAGING_FOR
            )
            for alert in waiting.order_by("-id").select_for_update(skip_locked=True, no_key=True)[
                : max(0, min(room, budget))
            ]:
                if not runs.has_open_run(alert, RUN_KIND):
                    recent.append((_start(alert, f"Triage {alert}", log.SYSTEM).status, severity))
                    room -= 1


def _start(alert: Alert, prompt: str, actor: log.Actor) -> Run:
    alert.awaits_triage = False
    alert.save(update_fields=["awaits_triage"])
    return runs.start_run(
        kind=RUN_KIND,
        about=alert,
        why=f"Asked: {prompt}",
        actor=actor,
        alert_id=alert.pk,
        severity=alert.severity,
        prompt=prompt,
    )


def close(alert: Alert, *, verdict: str, note: str, actor: log.Actor) -> Alert:
    """A person's verdict. The agent's is kept beside it."""
    with transaction.atomic():
        alert = Alert.objects.select_for_update(no_key=True).get(pk=alert.pk)
        if alert.status == AlertStatus.CLOSED:
            raise Refused(f"{alert.closed_by} has already closed {alert}.")
        withdraw_proposals(alert, "Its alert was closed.", actor=actor)
        alert.status, alert.awaits_triage = AlertStatus.CLOSED, False
        alert.person_verdict, alert.closing_note, alert.closed_by = verdict, note, str(actor)
        alert.save(update_fields=["status", "awaits_triage", "person_verdict", "closing_note", "closed_by"])
        summary = f"Closed as {alert.get_person_verdict_display().lower()}. {note}".strip()
        log.record(alert, "alert.closed", summary, actor=actor, verdict=verdict, agent_verdict=alert.agent_verdict)
    return alert


def withdraw_proposals(alert: Alert, reason: str, *, actor: log.Actor) -> None:
    for run in runs.runs_about(alert).filter(kind=RUN_KIND, status__in=OPEN):
        approvals.withdraw(run, reason, actor=actor)
