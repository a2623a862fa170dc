"""What new readings mean for a load: its excursions, its condition and its incident."""

from collections.abc import Sequence
from datetime import timedelta

from django.conf import settings

from audit import log
from shipments import incidents, lifecycle
from shipments.alarms import clear_alarms, raise_alarm
from shipments.clock import instant, spoken
from shipments.models import AlarmKind, Condition, Excursion, Journey, Shipment
from shipments.rules.summary import Exposure
from shipments.telemetry.tracks import Track


def review(shipment: Shipment, tracks: Sequence[Track]) -> None:
    """Bring a locked shipment in line with its saved tallies."""
    for track in tracks:
        _record_excursions(shipment, track)
    exposure = shipment.exposure()
    _update_condition(shipment, exposure)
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


def _update_condition(shipment: Shipment, exposure: Exposure) -> None:
    if shipment.condition not in (Condition.OK, Condition.AT_RISK):
        return  # Readings never lift a hold.
    at = shipment.now
    if reason := exposure.why_held(shipment.profile, delivered=shipment.journey == Journey.DELIVERED):
        lifecycle.advance(
            shipment, "held", f"On hold. {reason}", at=at, condition=Condition.ON_HOLD, hold_reason=reason
        )
    elif exposure.troubled and shipment.condition == Condition.OK and exposure.newest:
        summary = f"At risk, at {exposure.newest.temp_c:.2f} °C."
        lifecycle.advance(shipment, "at_risk", summary, at=at, condition=Condition.AT_RISK)
    elif not exposure.troubled and shipment.condition == Condition.AT_RISK:
        lifecycle.advance(shipment, "recovered", "No longer at risk.", at=at, condition=Condition.OK)
