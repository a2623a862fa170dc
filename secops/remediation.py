"""Carrying out an approved action, and undoing one. Only the remediation worker holds the credentials for either."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import cached_property
from typing import Any

from django.db import transaction
from django.db.models import DurationField, ExpressionWrapper, F, IntegerField, Q, QuerySet
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast
from django.utils import timezone

from agents import actions, approvals, runs, workflows
from agents.actions import TargetError
from agents.models import Action, ActionStatus, Approval, Run
from audit import changes, log
from audit.refusals import Refused
from secops import policy
from secops.consoles.base import Remediator
from secops.investigations import RUN_KIND
from secops.models import Alert, RemediationPolicy, Verdict

UNDO_KIND = "undo"
STANDING = [ActionStatus.VERIFIED, ActionStatus.UNKNOWN]


class Remediation:
    """An approved action, as an effect for `agents.actions`."""

    def __init__(self, approval: Approval) -> None:
        self.approval = approval

    def check(self) -> None:
        approval = self.approval
        policy.refuse_if_stopped()
        policy.check(approval.run, system=approval.system, action=approval.action, target=approval.target)
        if workflows.subject_of(approval.run).person_verdict not in ("", Verdict.TRUE_POSITIVE):
            raise Refused("The alert has since been closed as no threat.")
        # Two alerts can propose the same thing. The earlier claim wins, so that one undo ends it.
        same = {f"approval__{name}": getattr(approval, name) for name in ("system", "action", "target")}
        earlier = _not_run_out().filter(
            **same, status__in=[ActionStatus.ATTEMPTING, ActionStatus.VERIFIED], pk__lt=approval.attempt.pk
        )
        for other in earlier:
            with suppress(TargetError):
                if other.status == ActionStatus.ATTEMPTING or Remediation(other.approval).is_in_place(str(other.tag)):
                    raise Refused(f"It is already in force, from run {other.approval.run_id}.")

    def send(self, tag: str) -> None:
        with _unexpected_answers():
            self.remediator.send(tag)

    def is_in_place(self, tag: str) -> bool:
        with _unexpected_answers():
            return self.remediator.is_in_place(tag)

    @cached_property
    def remediator(self) -> Remediator:
        system = policy.configured_as_proposed(self.approval)
        remediator: type[Remediator] = system.adapter.remedy(self.approval.action).remediator
        return remediator(system.adapter.access(system, "WRITE"), self.approval)


class Reversal:
    """The effect that is in place once an earlier action no longer is."""

    def __init__(self, original: Action) -> None:
        self.tag, self.original = str(original.tag), Remediation(original.approval)

    def check(self) -> None:
        """Neither the stop switch nor the protected list stands in the way of giving something back."""

    def send(self, tag: str) -> None:
        with _unexpected_answers():
            self.original.remediator.undo(self.tag)

    def is_in_place(self, tag: str) -> bool:
        return not self.original.is_in_place(self.tag)


@contextmanager
def _unexpected_answers() -> Iterator[None]:
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise TargetError(f"The system's answer was not in the expected form ({type(error).__name__}).") from error


def actions_taken() -> QuerySet[Any]:
    """Each with `ends_at`, which is None for one that lasts until it is undone."""
    minutes = Cast(KeyTextTransform("minutes", "approval__parameters"), IntegerField())
    ends_at = F("created_at") + ExpressionWrapper(minutes * timedelta(minutes=1), DurationField())
    return Action.objects.filter(approval__run__kind=RUN_KIND).select_related("approval__run").annotate(ends_at=ends_at)


def _not_run_out() -> QuerySet[Any]:
    return actions_taken().filter(Q(ends_at=None) | Q(ends_at__gt=timezone.now()))


def standing() -> QuerySet[Any]:
    """Actions that are, or may be, still in force. Those of unknown outcome come first: they need a person."""
    return _not_run_out().filter(status__in=STANDING).order_by("status", "-id")


def request_undo(action: Action, *, reason: str, user: Any) -> Run:
    """An undo is a run and an action of its own, approved by whoever asks for it."""
    original = action.approval
    with transaction.atomic():
        alert = Alert.objects.select_for_update(no_key=True).get(pk=original.run.input["alert_id"])
        action.refresh_from_db()
        if action.status not in STANDING:
            raise Refused(f"That action is {action.status}, so there is nothing to undo.")
        run = runs.start_run(
            kind=UNDO_KIND, about=alert, why=f"Asked to undo {action}.", actor=user, action_id=action.pk
        )
        approval = approvals.propose(
            run,
            action=f"undo_{original.action}",
            target=original.target,
            parameters={"tag": str(action.tag)},
            system=original.system,
            system_digest=original.system_digest,
        )
        approvals.decide(approval, approve=True, digest=approval.digest, reason=reason, user=user)
    return run


def undo(approval: Approval) -> Action:
    original = Action.objects.get(tag=approval.parameters["tag"])
    reversal = actions.carry_out(approval, Reversal(original))
    if reversal.status == ActionStatus.VERIFIED and original.status != ActionStatus.UNDONE:
        actions.settle(original, ActionStatus.UNDONE, f"Undone at the request of {approval.decided_by}.")
    return reversal


def set_stopped(stopped: bool, *, actor: log.Actor) -> RemediationPolicy:
    current = RemediationPolicy.current()
    current.stopped = stopped
    changes.save(current, actor=actor)
    return current
