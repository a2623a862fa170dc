"""Releasing or rejecting held cargo."""

import hashlib
from typing import Any

from django.contrib.auth import authenticate
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest
from django.utils import timezone

from audit import log
from audit.canonical import canonical_json
from audit.refusals import Refused
from shipments import lifecycle
from shipments.models import Condition, FileStatus, Meaning, Shipment, Signature
from shipments.quality import lots
from shipments.telemetry import storage


def digest_of(shipment: Shipment) -> str:
    """Covers every reading and all that was concluded from them."""
    devices = [
        [
            each.device.serial,
            each.starts_at,
            each.ends_at,
            storage.fingerprint(each.device_id, each.starts_at, each.ends_at),
        ]
        for each in shipment.assignments.select_related("device")
    ]
    files = list(shipment.logger_files.filter(status=FileStatus.IMPORTED).values_list("sha256", flat=True))
    facts = [shipment.code, shipment.profile, shipment.hold_reason, shipment.exposure(), lots.use_of_budgets(shipment)]
    return hashlib.sha256(canonical_json([*facts, devices, files]).encode()).hexdigest()


def sign(
    shipment: Shipment, *, request: HttpRequest, password: str, meaning: str, reason: str, digest: str
) -> Signature:
    user: Any = request.user
    # Through the login's own backends, so that guesses here count toward its lockout.
    if authenticate(request, username=user.get_username(), password=password) != user:
        log.record(shipment, "signature.refused", "A signature was tried with a wrong password.", actor=user)
        raise PermissionDenied("That is not your password, or the account is locked out.")
    with transaction.atomic():
        shipment = Shipment.objects.lock(shipment.pk)
        _check_signable(shipment, digest)
        signature = shipment.signatures.create(
            meaning=meaning,
            reason=reason,
            signer=user,
            signer_name=f"{user.get_full_name()} ({user})" if user.get_full_name() else str(user),
            signed_at=timezone.now(),
            digest=digest,
            exposure=shipment.exposure(),
            after_delivery=shipment.ended_at is not None,
            lot_minutes=[use.minutes for use in lots.use_of_budgets(shipment)],
        )
        log.record(
            shipment, "signature.made", f"{signature}. {reason}", actor=user, digest=digest, seen=signature.exposure
        )
        condition = Condition.RELEASED if meaning == Meaning.RELEASE else Condition.REJECTED
        lifecycle.advance(shipment, condition.value, f"{signature}.", at=shipment.now, actor=user, condition=condition)
    return signature


def _check_signable(shipment: Shipment, digest: str) -> None:
    if shipment.condition != Condition.ON_HOLD:
        raise Refused(f"{shipment} is not on hold.")
    importing = shipment.logger_files.filter(status=FileStatus.IMPORTING)
    if importing.exists() or shipment.assignments.filter(needs_recount=True).exists():
        raise Refused("New readings are still being counted. Look again in a moment.")
    if digest != digest_of(shipment):
        raise Refused("The data has changed since you looked at it. Review it again before you sign.")
