"""Asking a person, and taking exactly one answer."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agents import runs, workflows
from agents.models import Approval, ApprovalStatus, Run
from audit import log
from audit.refusals import Refused


def propose(
    run: Run,
    *,
    action: str,
    target: str,
    parameters: dict,
    system: str,
    system_digest: str,
    minutes: float | None = None,
) -> Approval:
    approval = Approval(
        run=run,
        action=action,
        target=target,
        parameters=parameters,
        system=system,
        system_digest=system_digest,
        expires_at=timezone.now() + timedelta(minutes=minutes or settings.ENV.approval_minutes),
    )
    approval.digest = approval.compute_digest()
    with transaction.atomic():
        approval.save()
        log.record(
            run.subject,
            "approval.requested",
            f"Asked for approval to {approval} in {system}.",
            approval=approval.pk,
            digest=approval.digest,
            parameters=parameters,
            expires_at=approval.expires_at,
        )
    return approval


def check_may_decide(approval: Approval, user: Any) -> None:
    if not user.has_perm(workflows.get(approval.run.kind).decide_permission):
        raise PermissionDenied("You may not decide this.")


def decide(approval: Approval, *, approve: bool, digest: str, reason: str, user: Any) -> Approval:
    check_may_decide(approval, user)
    with transaction.atomic():
        approval = _lock(approval)
        if approval.status != ApprovalStatus.PENDING:
            raise Refused(f"This proposal is already {approval.status}.")
        if approval.has_lapsed:
            raise Refused("This proposal has expired.")
        if digest != approval.digest:
            raise Refused("The digest is not this proposal's. Reload it and decide again.")
        if approve:
            workflows.get(approval.run.kind).check_approver(approval, user)
        _settle(approval, ApprovalStatus.APPROVED if approve else ApprovalStatus.REJECTED, user, reason)
    return approval


def pending(kind: str) -> QuerySet[Approval]:
    """Those that can still be decided, the first to lapse first."""
    waiting = Approval.objects.filter(run__kind=kind, status=ApprovalStatus.PENDING, expires_at__gt=timezone.now())
    return waiting.select_related("run").order_by("expires_at")


def expire_overdue() -> None:
    for overdue in Approval.objects.filter(status=ApprovalStatus.PENDING, expires_at__lte=timezone.now()):
        _settle_if_pending(overdue, ApprovalStatus.EXPIRED, log.SYSTEM, "Nobody decided in time.")


def withdraw(run: Run, reason: str, *, actor: log.Actor = log.SYSTEM) -> None:
    for pending in run.approvals.filter(status=ApprovalStatus.PENDING):
        _settle_if_pending(pending, ApprovalStatus.WITHDRAWN, actor, reason)


def _settle_if_pending(approval: Approval, status: ApprovalStatus, actor: log.Actor, reason: str) -> None:
    with transaction.atomic():
        approval = _lock(approval)
        if approval.status == ApprovalStatus.PENDING:
            _settle(approval, status, actor, reason)


def _lock(approval: Approval) -> Approval:
    """An approval changes only under its run's lock."""
    run = Run.objects.select_for_update(no_key=True).get(pk=approval.run_id)
    return run.approvals.get(pk=approval.pk)


def _settle(approval: Approval, status: ApprovalStatus, actor: log.Actor, reason: str) -> None:
    approval.status, approval.reason = status, reason
    approval.decided_by, approval.decided_at = str(actor), timezone.now()
    approval.save(update_fields=["status", "reason", "decided_by", "decided_at"])
    log.record(
        approval.run.subject,
        f"approval.{status}",
        f"{status.label}: {approval}. {reason}".strip(),
        actor=actor,
        approval=approval.pk,
        digest=approval.digest,
    )
    runs.wake(approval.run)
