"""Carrying out an approval: at most one send, then a look at what really happened."""

import uuid
from typing import Protocol

from django.db import transaction
from django.utils import timezone

from agents.models import Action, ActionStatus, Approval, ApprovalStatus
from audit import log
from audit.refusals import Refused


class TargetError(Exception):
    """The target gave no usable answer."""


class Effect(Protocol):
    def check(self) -> None:
        """Raise Refused if policy no longer allows this."""

    def send(self, tag: str) -> None:
        """Raise Refused if the target clearly declined, and TargetError if it may have acted."""

    def is_in_place(self, tag: str) -> bool: ...


def carry_out(approval: Approval, effect: Effect) -> Action:
    approval.refresh_from_db()
    if approval.status != ApprovalStatus.APPROVED:
        raise Refused(f"This proposal is {approval.status}, not approved.")
    with transaction.atomic():
        action, is_first_try = Action.objects.get_or_create(approval=approval, defaults={"tag": uuid.uuid4()})
        if is_first_try:
            _log(action, f"About to {approval}.")
    if action.status != ActionStatus.ATTEMPTING:
        return action

    doubt = "An earlier attempt was cut off, and may or may not have been sent."
    if is_first_try:
        try:
            _recheck(approval, effect)
            effect.send(str(action.tag))
            doubt = ""
        except Refused as refusal:
            return settle(action, ActionStatus.FAILED, str(refusal))
        except TargetError as error:
            doubt = str(error)
    return settle(action, *_read_back(effect, str(action.tag), doubt))


def settle(action: Action, status: ActionStatus, detail: str, *, actor: log.Actor = log.SYSTEM) -> Action:
    with transaction.atomic():
        action.status, action.detail, action.ended_at = status, detail, timezone.now()
        action.save(update_fields=["status", "detail", "ended_at"])
        _log(action, f"{status.label}: {action}. {detail}", actor)
    return action


def _recheck(approval: Approval, effect: Effect) -> None:
    if approval.digest != approval.compute_digest():
        raise Refused("The proposal changed after it was approved.")
    if approval.has_lapsed:
        raise Refused("The approval expired before it could be carried out.")
    effect.check()


def _read_back(effect: Effect, tag: str, doubt: str) -> tuple[ActionStatus, str]:
    try:
        if effect.is_in_place(tag):
            return ActionStatus.VERIFIED, "The target shows it in place."
    except (TargetError, Refused) as error:
        return ActionStatus.UNKNOWN, f"The target could not be read back: {error}"
    if doubt:  # A request that is still in flight could yet land.
        return ActionStatus.UNKNOWN, f"{doubt} The target does not show it, and it was not sent again."
    return ActionStatus.FAILED, "The target accepted it but does not show it."


def _log(action: Action, summary: str, actor: log.Actor = log.SYSTEM) -> None:
    approval = action.approval
    log.record(
        approval.run.subject,
        f"action.{action.status}",
        summary,
        actor=actor,
        approval=approval.pk,
        tag=action.tag,
    )
