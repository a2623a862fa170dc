"""Devices joining and leaving a load on its way."""

from datetime import datetime

from django.db import transaction

from audit import log
from audit.refusals import Refused
from shipments import journeys, monitoring
from shipments.alarms import clear_alarms, raise_alarm
from shipments.clock import spoken
from shipments.models import WATCHED, AlarmKind, Assignment, Excursion, Journey, Shipment
from shipments.rules.exposure import Tally


def attach(shipment: Shipment, *, serial: str, at: datetime | None = None, actor: log.Actor) -> Shipment:
    with transaction.atomic():
        [device] = journeys.claim_devices([serial], simulated=shipment.simulated)
        shipment = journeys.lock_if(shipment, [Journey.PLANNED, *WATCHED], "take another device")
        if shipment.assignments.filter(device=device, ends_at=None).exists():
            raise Refused(f"{device} is already with {shipment}.")
        assignment = Assignment(
            shipment=shipment,
            device=device,
            max_gap_minutes=device.max_gap_minutes,
            tally=Tally.empty(shipment.profile),
        )
        assignment.save()
        log.record(shipment, "device.attached", f"{device} joined the load.", actor=actor, at=at)
        if shipment.departed_at:
            journeys.start_assignment(assignment, journeys.checked_time(shipment, at, "at"))
            clear_alarms(shipment, [AlarmKind.UNMONITORED])
            journeys.follow_readings({shipment: journeys.recount(shipment)})
    return shipment


def detach(shipment: Shipment, *, serial: str, reason: str, at: datetime | None = None, actor: log.Actor) -> Shipment:
    """Its readings stop counting, any excursion of its ends, and time with no device at all is unknown."""
    with transaction.atomic():
        shipment = journeys.lock_if(shipment, WATCHED, "lose a device")
        assignment = shipment.assignments.filter(device__serial=serial, ends_at=None).first()
        if assignment is None:
            raise Refused(f"{serial} is not with {shipment}.")
        at = journeys.checked_time(shipment, at, "at")
        # Backdating past a reading would make it vanish from the record.
        assignment.ends_at = max(filter(None, [at, assignment.starts_at, assignment.heard_at]))
        assignment.save(update_fields=["ends_at"])
        log.record(
            shipment,
            "device.detached",
            f"{serial} left the load at {spoken(assignment.ends_at)}: {reason}",
            actor=actor,
        )
        monitoring.review({shipment: journeys.recount(shipment)})
        clear_alarms(shipment, [AlarmKind.SENSOR_FAULT, AlarmKind.SILENT], device=assignment.device)
        if not shipment.assignments.filter(ends_at=None).exists():
            raise_alarm(shipment, AlarmKind.UNMONITORED, "Its last device has left it, so its temperature is unknown.")
    return shipment


def close_excursion(excursion: Excursion, *, reason: str, actor: log.Actor) -> Shipment:
    """For an excursion that no reading will ever end, because its sensor is lost."""
    assignment = excursion.assignment
    if excursion.ended_at:
        raise Refused("That excursion has already ended.")
    if not assignment.is_silent:
        raise Refused(f"{assignment.device} is still reporting, so its readings will end the excursion.")
    return detach(
        assignment.shipment, serial=assignment.device.serial, reason=f"the sensor was lost. {reason}", actor=actor
    )
