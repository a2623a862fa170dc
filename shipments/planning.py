"""New shipments, one at a time or by the thousand."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter

from django.db import IntegrityError, transaction
from django.forms.models import model_to_dict

from audit import log
from shipments.journeys import checked_time, claim_devices, depart
from shipments.models import Assignment, LifecycleEvent, Route, Shipment
from shipments.rules.exposure import Tally
from shipments.rules.geometry import Point


@dataclass
class Plan:
    shipment: Shipment
    serials: Sequence[str]
    waypoints: Sequence[Point] = ()
    departed_at: datetime | None = None


def plan(
    shipment: Shipment,
    *,
    serials: Sequence[str],
    waypoints: Sequence[Point] = (),
    departed_at: datetime | None = None,
    actor: log.Actor,
) -> Shipment:
    """Save a new shipment, and register any of its devices that are unknown."""
    shipment.profile = shipment.product.profile(shipment.lot)
    shipment.full_clean(validate_constraints=False)
    try:
        with transaction.atomic():
            save_plans([Plan(shipment, serials, waypoints, departed_at)], simulated=shipment.simulated, actor=actor)
            return depart(shipment, at=departed_at, actor=actor) if departed_at else shipment
    except IntegrityError:
        shipment.validate_unique()  # A second click may have taken the code meanwhile.
        raise


def save_plans(plans: Sequence[Plan], *, simulated: bool, actor: log.Actor) -> None:
    """Save valid new shipments as planned, in a fixed number of statements and within the caller's transaction."""
    serials = {serial for each in plans for serial in each.serials}
    devices = {each.serial: each for each in claim_devices(serials, simulated=simulated)}
    Shipment.objects.bulk_create([each.shipment for each in plans], batch_size=500)
    assignments, routes, events, facts = [], [], [], []
    for each in plans:
        shipment, tally = each.shipment, Tally.empty(each.shipment.profile)
        for device in sorted({devices[serial] for serial in each.serials}, key=attrgetter("pk")):
            gap = device.max_gap_minutes
            assignments.append(Assignment(shipment=shipment, device=device, max_gap_minutes=gap, tally=tally))
        points = [shipment.origin, *each.waypoints, shipment.destination]
        routes.append(Route(shipment=shipment, points=points, issued_at=shipment.now))
        trip = f"from {shipment.origin_name} to {shipment.destination_name}"
        summary = f"Planned {shipment.units:,} units of {shipment.product} {trip}."
        at = min(checked_time(shipment, each.departed_at, "departed_at"), shipment.now)
        events.append(LifecycleEvent(shipment=shipment, at=at, kind="planned", summary=summary, actor=str(actor)))
        details = {"devices": list(each.serials), **model_to_dict(shipment)}
        facts.append(log.Fact(shipment, "shipment.planned", summary, details))
    Assignment.objects.bulk_create(assignments, batch_size=500)
    Route.objects.bulk_create(routes, batch_size=500)
    LifecycleEvent.objects.bulk_create(events, batch_size=500)
    log.begin_chains(facts, actor=actor)
