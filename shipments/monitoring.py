"""What new readings mean for a load: its excursions, its condition and its incident."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db import transaction

from audit import log
from shipments import excursions, incidents, lifecycle
from shipments.alarms import clear_alarms, raise_alarm
from shipments.clock import instant
from shipments.models import WATCHED, AlarmKind, Assignment, Condition, Incident, Journey, Lot, Shipment, Signature
from shipments.quality import lots
from shipments.rules.summary import Exposure
from shipments.telemetry.tracks import Track


def review(counted: Mapping[Shipment, Sequence[Track]], *, may_divert: bool = True) -> None:
    """Bring locked shipments in line with their saved tallies. Only one that has to change costs further queries."""
    assignments = defaultdict(list)
    for assignment in Assignment.objects.filter(shipment__in=counted):
        assignments[assignment.shipment_id].append(assignment)
    signatures = Signature.objects.filter(shipment__in=counted).order_by("id")
    newest_signatures = {each.shipment_id: each for each in signatures}
    open_incidents = {each.shipment_id: each for each in Incident.objects.filter(shipment__in=counted, closed_at=None)}
    excursions.record(counted)

    for shipment, tracks in counted.items():
        exposure, signed = shipment.exposure(assignments[shipment.pk]), newest_signatures.get(shipment.pk)
        if signed and any(track.recounted for track in tracks):
            _flag_late_readings(shipment, exposure)
        if shipment.lot_id and any(exposure.budget_minutes):
            # After the commit: a lot's row has no place in the order of locks.
            transaction.on_commit(partial(_ask_for_review_of_lot, shipment.lot_id), robust=True)
        _update_condition(shipment, exposure, signed)
        if may_divert:
            incidents.follow(shipment, exposure, open_incidents.get(shipment.pk))
        if shipment.journey == Journey.STAGED:
            _watch_in_store(shipment, exposure)


def _ask_for_review_of_lot(lot_id: int) -> None:
    Lot.objects.filter(pk=lot_id).update(needs_review=True)


def _watch_in_store(shipment: Shipment, exposure: Exposure) -> None:
    """Docking ends the incident, but the cargo may have been left on the truck, or the store may be failing."""
    diversion, newest = shipment.diversions.latest("id"), exposure.newest
    unloaded_at = (diversion.docked_at or shipment.now) + timedelta(minutes=settings.ENV.docking_minutes)
    if not exposure.troubled:
        clear_alarms(shipment, [AlarmKind.UNSAFE_STORE])
    elif exposure.worsening and newest and instant(newest.at) >= unloaded_at:
        message = f"The cargo is at {newest.temp_c:.1f} °C at {diversion.warehouse} and not recovering."
        raise_alarm(shipment, AlarmKind.UNSAFE_STORE, message)


def place_on_hold(shipment: Shipment, reason: str) -> None:
    """Stop the cargo from being used until a quality user signs for it."""
    if shipment.condition not in (Condition.ON_HOLD, Condition.REJECTED):
        lifecycle.advance(
            shipment, "held", f"On hold. {reason}", at=shipment.now, condition=Condition.ON_HOLD, hold_reason=reason
        )


def review_lots() -> None:
    """Time spent on one leg can use up the budget of a later one. They are locked one by one, and so not by ingest."""
    for lot in Lot.objects.filter(needs_review=True):
        Lot.objects.filter(pk=lot.pk).update(needs_review=False)
        for leg in lots.legs_that_may_be_spent(lot):
            with transaction.atomic():
                shipment = Shipment.objects.lock(leg.pk)
                _update_condition(shipment, shipment.exposure(), shipment.signature)


def ask_for_review_of_lots_in_use() -> None:
    """A request for a review is lost if its process dies, so it is made again now and then."""
    Lot.objects.filter(shipments__journey__in=WATCHED, budgets__isnull=False).update(needs_review=True)


def _flag_late_readings(shipment: Shipment, exposure: Exposure) -> None:
    shipment.totals = exposure
    if unseen := shipment.readings_since_signing:
        log.record(shipment, "signature.outdated", f"{unseen:,} readings have come since the cargo was signed for.")


def _update_condition(shipment: Shipment, exposure: Exposure, signed: Signature | None) -> None:
    if shipment.condition in (Condition.ON_HOLD, Condition.REJECTED):
        return  # Readings never lift a hold.
    at_risk = exposure.troubled or shipment.journey == Journey.REROUTED
    at = shipment.now
    # The review on delivery is made once. After a signature for it, only a rule reopens the hold.
    awaits_review = shipment.journey == Journey.DELIVERED and not (signed and signed.after_delivery)
    reason = exposure.why_held(shipment.profile, delivered=awaits_review, accepted=signed.exposure if signed else None)
    if reason := reason or lots.why_spent(shipment, accepted_minutes=signed.lot_minutes if signed else []):
        place_on_hold(shipment, reason)
    elif at_risk and shipment.condition == Condition.OK and exposure.newest:
        summary = f"At risk, at {exposure.newest.temp_c:.2f} °C."
        lifecycle.advance(shipment, "at_risk", summary, at=at, condition=Condition.AT_RISK)
    elif not at_risk and shipment.condition == Condition.AT_RISK:
        lifecycle.advance(shipment, "recovered", "No longer at risk.", at=at, condition=Condition.OK)
