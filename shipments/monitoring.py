"""What new readings mean for a load: its excursions, its condition and its incident."""

from collections.abc import Sequence
from datetime import timedelta

from django.conf import settings
from django.db import transaction

from audit import log
from shipments import incidents, lifecycle
from shipments.alarms import clear_alarms, raise_alarm
from shipments.clock import instant, spoken
from shipments.models import AlarmKind, Condition, Excursion, Journey, Lot, Shipment
from shipments.quality import lots
from shipments.rules.summary import Exposure
from shipments.telemetry.tracks import Track


def review(shipment: Shipment, tracks: Sequence[Track], *, may_divert: bool = True) -> None:
    """Bring a locked shipment in line with its saved tallies."""
    for track in tracks:
        _record_excursions(shipment, track)
    exposure = shipment.exposure()
    if shipment.signature and any(track.recounted for track in tracks):
        _flag_late_readings(shipment, exposure)
    if (lot_id := shipment.lot_id) and any(exposure.budget_minutes):
        # After the commit: a lot's row has no place in the order of locks.
        transaction.on_commit(lambda: Lot.objects.filter(pk=lot_id).update(needs_review=True), robust=True)
    _update_condition(shipment, exposure)
    if may_divert:
        incidents.follow(shipment, exposure)
    if shipment.journey == Journey.STAGED:
        _watch_in_store(shipment, exposure)


def _watch_in_store(shipment: Shipment, exposure: Exposure) -> None:
    """Docking ends the incident, but the cargo may have been left on the truck, or the store may be failing."""
    diversion, newest = shipment.diversions.latest("id"), exposure.newest
    unloaded_at = (diversion.docked_at or shipment.now) + timedelta(minutes=settings.ENV.docking_minutes)
    if not exposure.troubled:
        clear_alarms(shipment, [AlarmKind.UNSAFE_STORE])
    elif exposure.worsening and newest and instant(newest.at) >= unloaded_at:
        message = f"The cargo is at {newest.temp_c:.1f} °C at {diversion.warehouse} and not recovering."
        raise_alarm(shipment, AlarmKind.UNSAFE_STORE, message)


def _record_excursions(shipment: Shipment, track: Track) -> None:
    episodes = {instant(each.started_at): each for each in track.findings.episodes} if track.findings else {}
    rows = Excursion.objects.filter(assignment_id=track.id)
    stored = {each.started_at: each for each in (rows if track.recounted else rows.filter(started_at__in=episodes))}

    for started_at in stored.keys() - episodes.keys():
        _log(
            shipment,
            stored[started_at],
            "revised",
            f"Recounted: no excursion starts at {spoken(started_at)}.",
        )
        stored[started_at].delete()
    for started_at, episode in episodes.items():
        excursion = stored.get(started_at) or Excursion(assignment_id=track.id, started_at=started_at)
        ended_at = None if episode.ended_at is None else instant(episode.ended_at)
        if (excursion.kind, excursion.ended_at, excursion.peak_c) == (episode.kind, ended_at, episode.peak_c):
            continue
        is_new, was_ended_at = excursion.pk is None, excursion.ended_at
        excursion.kind, excursion.ended_at, excursion.peak_c = episode.kind, ended_at, episode.peak_c
        excursion.save()
        if is_new:
            _log(shipment, excursion, "opened", f"Left its band at {spoken(started_at)}. {excursion}.")
        if ended_at and ended_at != was_ended_at:
            _log(shipment, excursion, "closed", f"The excursion ended at {spoken(ended_at)}. {excursion}.")


def _log(shipment: Shipment, excursion: Excursion, verb: str, summary: str) -> None:
    facts = {name: getattr(excursion, name) for name in ("assignment_id", "kind", "started_at", "ended_at", "peak_c")}
    log.record(shipment, f"excursion.{verb}", summary, **facts)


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
        for pk in lot.shipments.exclude(departed_at=None).values_list("pk", flat=True):
            with transaction.atomic():
                shipment = Shipment.objects.lock(pk)
                _update_condition(shipment, shipment.exposure())


def _flag_late_readings(shipment: Shipment, exposure: Exposure) -> None:
    shipment.totals = exposure
    if unseen := shipment.readings_since_signing:
        log.record(shipment, "signature.outdated", f"{unseen:,} readings have come since the cargo was signed for.")


def _update_condition(shipment: Shipment, exposure: Exposure) -> None:
    if shipment.condition in (Condition.ON_HOLD, Condition.REJECTED):
        return  # Readings never lift a hold.
    at_risk = exposure.troubled or shipment.journey == Journey.REROUTED
    at, signed = shipment.now, shipment.signature
    # The review on delivery is made once. After a signature for it, only a rule reopens the hold.
    awaits_review = shipment.journey == Journey.DELIVERED and not (signed and signed.after_delivery)
    reason = exposure.why_held(shipment.profile, delivered=awaits_review, accepted=signed and signed.exposure)
    if reason := reason or lots.why_spent(shipment, accepted_minutes=signed.lot_minutes if signed else []):
        place_on_hold(shipment, reason)
    elif at_risk and shipment.condition == Condition.OK and exposure.newest:
        summary = f"At risk, at {exposure.newest.temp_c:.2f} °C."
        lifecycle.advance(shipment, "at_risk", summary, at=at, condition=Condition.AT_RISK)
    elif not at_risk and shipment.condition == Condition.AT_RISK:
        lifecycle.advance(shipment, "recovered", "No longer at risk.", at=at, condition=Condition.OK)
