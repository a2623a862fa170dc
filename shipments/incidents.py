"""When the reroute agent is asked, and asked again."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from agents import runs
from audit import log
from shipments.alarms import RESCUE_ALARMS, clear_alarms
from shipments.clock import instant
from shipments.models import MOVING, AlarmKind, Incident, Journey, Shipment
from shipments.rules.summary import Exposure

RUN_KIND = "reroute"
RECENT = timedelta(minutes=30)
REASSESS_AFTER = timedelta(minutes=5)
REASSESS_ON_CHANGE_C = 0.3


def is_recent(shipment: Shipment, at: float) -> bool:
    """Old backlog can hold cargo but never divert it."""
    return shipment.now - instant(at) <= RECENT


def follow(shipment: Shipment, exposure: Exposure, incident: Incident | None) -> None:
    """Open an incident for a locked shipment, or reassess or close the one that is open."""
    newest = exposure.newest
    if not ((exposure.troubled or exposure.suspect) and shipment.journey in MOVING and newest):
        if incident:
            _close(shipment, incident)
        return
    if not (exposure.suspect and is_recent(shipment, newest.at)):
        return
    at = instant(newest.at)
    if incident is None:
        incident = Incident(shipment=shipment, opened_at=at)
        log.record(
            shipment, "incident.opened", f"Watching closely: the cargo is at {newest.temp_c:.2f} °C.", reading=newest
        )
    elif shipment.journey == Journey.REROUTED or (
        at - incident.assessed_at < REASSESS_AFTER and abs(newest.temp_c - incident.assessed_c) < REASSESS_ON_CHANGE_C
    ):
        return
    incident.assessed_at, incident.assessed_c, incident.run_due_at = at, newest.temp_c, timezone.now()
    incident.save()
    _start_run(shipment, incident)


def try_again(shipment: Shipment, *, after: timedelta) -> None:
    shipment.incidents.filter(closed_at=None, run_due_at=None).update(run_due_at=timezone.now() + after)


def retry_stranded() -> None:
    """A store has changed, so loads that had nowhere to go need not wait out their delay."""
    stranded = Incident.objects.filter(
        closed_at=None, shipment__alarms__kind=AlarmKind.NO_STORE, shipment__alarms__cleared_at=None
    )
    # After the commit, and one by one: warehouses are locked after shipments, never before.
    for pk in stranded.values_list("pk", flat=True):
        Incident.objects.filter(pk=pk).update(run_due_at=timezone.now())


def start_due_runs() -> None:
    due = Incident.objects.filter(closed_at=None, run_due_at__lte=timezone.now())
    for shipment_id in due.values_list("shipment_id", flat=True):
        with transaction.atomic():
            shipment = Shipment.objects.lock(shipment_id)
            if incident := due.filter(shipment=shipment).first():
                _start_run(shipment, incident)


def _start_run(shipment: Shipment, incident: Incident) -> None:
    if runs.has_open_run(shipment, RUN_KIND):
        return  # It stays due, and the sweep starts it when the open run has ended.
    incident.run_due_at = None
    incident.save(update_fields=["run_due_at"])
    if shipment.journey == Journey.IN_TRANSIT and not incident.hands_off:
        why = f"Asked the reroute agent about {incident.assessed_c:.2f} °C."
        runs.start_run(kind=RUN_KIND, about=shipment, why=why, shipment_id=shipment.pk)


def _close(shipment: Shipment, incident: Incident) -> None:
    incident.closed_at = shipment.now
    incident.save(update_fields=["closed_at"])
    clear_alarms(shipment, RESCUE_ALARMS)
    why = "is steady in its band again" if shipment.journey in MOVING else f"is {shipment.journey}"
    log.record(shipment, "incident.closed", f"The incident is over: the load {why}.")
