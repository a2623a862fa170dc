"""A shipment's journey, from departure to delivery. Views, API, admin and ingest all come through here."""

from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime, timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, Value
from django.db.models.functions import Greatest

from audit import log
from audit.refusals import Refused
from shipments import lifecycle, monitoring
from shipments.alarms import clear_alarms, raise_alarm
from shipments.clock import instant, spoken
from shipments.models import (
    HOLDS_CAPACITY,
    WATCHED,
    AlarmKind,
    Assignment,
    Device,
    DiversionStatus,
    Journey,
    Shipment,
)
from shipments.telemetry import storage, tracks
from shipments.telemetry.payload import CLOCK_LEAD_S, EARLIEST_S
from shipments.telemetry.tracks import Head, Track

Heads = dict[int, Head] | None


def claim_devices(serials: Collection[str], *, simulated: bool) -> list[Device]:
    """Register the unknown ones, and lock them all."""
    Device.objects.bulk_create(
        [Device(serial=each, simulated=simulated) for each in sorted(serials)], ignore_conflicts=True
    )
    devices = list(Device.objects.filter(serial__in=serials).order_by("id").select_for_update(no_key=True))
    for device in devices:
        if device.simulated != simulated:
            raise ValidationError({"devices": f"{device} is a {'simulated' if device.simulated else 'real'} device."})
    return devices


def depart(shipment: Shipment, *, at: datetime | None = None, actor: log.Actor) -> Shipment:
    with transaction.atomic():
        storage.lock_devices(shipment.assignments.values_list("device__serial", flat=True))
        shipment = lock_if(shipment, [Journey.PLANNED], "depart")
        at = checked_time(shipment, at, "departed_at")
        for assignment in shipment.assignments.select_related("device"):
            start_assignment(assignment, at)
        lifecycle.advance(
            shipment,
            "departed",
            f"Left {shipment.origin_name}.",
            at=at,
            actor=actor,
            journey=Journey.IN_TRANSIT,
            departed_at=at,
            profile=shipment.product.profile(shipment.lot),
        )
        if not shipment.assignments.exists():
            raise_alarm(shipment, AlarmKind.UNMONITORED, "It left with no tracker, so nobody is watching it live.")
        follow_readings({shipment: recount(shipment)})
    return shipment


def start_assignment(assignment: Assignment, at: datetime) -> None:
    device = assignment.device
    _refuse_overlap(device, at)
    assignment.starts_at, assignment.max_gap_minutes, assignment.calibration_due = (
        at,
        device.max_gap_minutes,
        device.calibration_due,
    )
    assignment.save(update_fields=["starts_at", "max_gap_minutes", "calibration_due"])


def _refuse_overlap(device: Device, since: datetime) -> None:
    overlapping = device.assignments.filter(Q(ends_at=None) | Q(ends_at__gt=since), starts_at__isnull=False)
    if other := overlapping.order_by("starts_at").first():
        until = (
            f"was with {other.shipment} until {spoken(other.ends_at)}"
            if other.ends_at
            else f"is still with {other.shipment}"
        )
        raise ValidationError({"devices": f"{device} {until}. A device rides with one load at a time."})


def record_docking(shipment: Shipment, *, at: datetime | None = None, actor: log.Actor) -> Shipment:
    """A person's word that a diverted truck has reached its store."""
    with transaction.atomic():
        shipment = lock_if(shipment, [Journey.REROUTED], "dock")
        _dock(shipment, checked_time(shipment, at, "at"), actor)
    return shipment


def record_delivery(shipment: Shipment, *, at: datetime | None = None, actor: log.Actor) -> Shipment:
    heads = tracks.count_heads(shipment.pk)
    with transaction.atomic():
        shipment = lock_if(shipment, WATCHED, "be delivered")
        before = shipment.exposure()
        _deliver(shipment, checked_time(shipment, at, "at"), actor, heads)
        if shipment.exposure().excursions < before.excursions:
            reason = "Its delivery was backdated to before an excursion, which no longer counts. Check the time."
            monitoring.place_on_hold(shipment, reason)
    return shipment


def cancel(shipment: Shipment, *, reason: str, actor: log.Actor) -> Shipment:
    with transaction.atomic():
        shipment = lock_if(shipment, [Journey.PLANNED, *WATCHED], "be cancelled")
        _end(
            shipment,
            Journey.CANCELLED,
            f"Cancelled: {reason}",
            max(shipment.now, shipment.departed_at or shipment.now),
            actor,
        )
    return shipment


def follow_readings(counted: Mapping[Shipment, Sequence[Track]]) -> None:
    """Act on what the saved tracks of locked shipments have found."""
    on_their_way = {}
    for shipment, its_tracks in counted.items():
        docked = [(at, dock.is_store) for each in its_tracks if each.findings for dock, at in each.findings.docked]
        at_store = min((at for at, is_store in docked if is_store), default=None)
        at_destination = min((at for at, is_store in docked if not is_store), default=None)
        # Delivery comes first: what a tracker reads after it has left the cargo must not hold that cargo.
        if at_destination and shipment.journey in WATCHED:
            _deliver(shipment, instant(at_destination), log.SYSTEM)
        elif at_store and shipment.journey == Journey.REROUTED:
            _dock(shipment, instant(at_store), log.SYSTEM, its_tracks)
        else:
            on_their_way[shipment] = its_tracks
    monitoring.review(on_their_way)


def recount_overdue() -> None:
    """Take in the late readings that were too much work for the ingest path."""
    for shipment_id in set(Assignment.objects.filter(needs_recount=True).values_list("shipment_id", flat=True)):
        heads = tracks.count_heads(shipment_id)
        with transaction.atomic():
            shipment = Shipment.objects.lock(shipment_id)
            if shipment.assignments.filter(needs_recount=True).exists():
                follow_readings({shipment: recount(shipment, heads)})


def _dock(shipment: Shipment, at: datetime, actor: log.Actor, counted: Sequence[Track] = ()) -> None:
    diversion = shipment.diversions.get(status=DiversionStatus.EN_ROUTE)
    diversion.status, diversion.docked_at = DiversionStatus.DOCKED, at
    diversion.save(update_fields=["status", "docked_at"])
    lifecycle.advance(
        shipment, "staged", f"Docked at {diversion.warehouse}.", at=at, actor=actor, journey=Journey.STAGED
    )
    monitoring.review({shipment: counted})


def _deliver(shipment: Shipment, at: datetime, actor: log.Actor, heads: Heads = None) -> None:
    _end(shipment, Journey.DELIVERED, f"Delivered to {shipment.destination_name}.", at, actor, heads)


def _end(
    shipment: Shipment, journey: Journey, summary: str, at: datetime, actor: log.Actor, heads: Heads = None
) -> None:
    shipment.assignments.filter(Q(ends_at=None) | Q(ends_at__gt=at), starts_at__isnull=False).update(
        ends_at=Greatest("starts_at", Value(at))
    )
    shipment.diversions.filter(status__in=HOLDS_CAPACITY).update(status=DiversionStatus.ENDED)
    lifecycle.advance(shipment, journey.value, summary, at=at, actor=actor, journey=journey, ended_at=at)
    monitoring.review({shipment: recount(shipment, heads)})
    clear_alarms(shipment, list(AlarmKind))


def recount(shipment: Shipment, heads: Heads = None) -> list[Track]:
    locked = tracks.lock_for_shipment(shipment.pk)
    for track in locked:
        track.recount((heads or {}).get(track.id))
    tracks.save(locked)
    return locked


def lock_if(shipment: Shipment, journeys: Sequence[Journey], verb: str) -> Shipment:
    shipment = Shipment.objects.lock(shipment.pk)
    if shipment.journey not in journeys:
        raise Refused(f"{shipment} is {shipment.get_journey_display().lower()}, so it cannot {verb}.")
    return shipment


def checked_time(shipment: Shipment, at: datetime | None, field: str) -> datetime:
    at = at or shipment.now
    if at > shipment.now + timedelta(seconds=CLOCK_LEAD_S):
        raise ValidationError({field: "That time is in the future."})
    if at < (shipment.departed_at or instant(EARLIEST_S)):
        raise ValidationError(
            {field: f"That time is before {'the departure' if shipment.departed_at else 'the year 2000'}."}
        )
    return at.astimezone(UTC)  # PostgreSQL takes no offset over 16 hours.
