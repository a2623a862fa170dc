"""Which cold stores can take a load, and the diversion that claims one."""

import heapq
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F, Q, QuerySet, Sum
from django.db.models.functions import Coalesce
from msgspec import Struct

from agents.models import Run
from audit.refusals import Refused
from shipments import incidents, lifecycle
from shipments.clock import instant
from shipments.models import HOLDS_CAPACITY, Diversion, DiversionStatus, Journey, Shipment, Warehouse
from shipments.rules import travel
from shipments.rules.geometry import Point, distance_km
from shipments.rules.position import Fix
from shipments.rules.ranking import Candidate

MOST_CANDIDATES = 8
MOST_EXCLUSIONS = 12


class Exclusion(Struct):
    code: str
    name: str
    reason: str


def with_free_units(stores: QuerySet[Warehouse], *, simulated: bool) -> QuerySet[Warehouse]:
    """Real and simulated loads are counted apart, so a simulation never takes a real load's room."""
    held = Q(diversions__status__in=HOLDS_CAPACITY, diversions__shipment__simulated=simulated)
    return stores.annotate(
        free_units=F("capacity_units") - Coalesce(Sum("diversions__shipment__units", filter=held), 0)
    )


def survey(shipment: Shipment, position: Point) -> tuple[list[Candidate], list[Exclusion]]:
    """The nearest usable stores, and why the nearer ones are not."""
    route, zones, config = shipment.route().points, shipment.hazard_zones(), settings.ENV
    candidates: list[Candidate] = []
    exclusions: list[Exclusion] = []
    for store in _nearest_first(shipment, position):
        path = travel.way_to(store.point, position=position, route=route)
        driving = travel.driving_minutes(path, road_kmh=config.truck_speed_kmh, zones=zones)
        if reason := _why_unusable(store, shipment, arriving_at=shipment.now + timedelta(minutes=driving)):
            exclusions.append(Exclusion(store.code, store.name, reason))
            continue
        km, minutes = travel.road_km(path), driving + config.docking_minutes
        cost = km * config.cost_per_km + store.handling_fee
        candidates.append(
            Candidate(store.code, store.name, store.notes, round(km, 1), round(minutes, 1), round(cost, 2), path)
        )
        if len(candidates) == MOST_CANDIDATES:
            break
    return candidates, exclusions[:MOST_EXCLUSIONS]


def _nearest_first(shipment: Shipment, position: Point) -> Iterable[Warehouse]:
    """Loads whole rows a few at a time: the answer is nearly always among the first."""
    known = Warehouse.objects.filter(simulated__in={False, shipment.simulated}).order_by()
    places = [(distance_km(position, Point(lat, lng)), pk) for pk, lat, lng in known.values_list("pk", "lat", "lng")]
    heapq.heapify(places)
    while ids := [heapq.heappop(places)[1] for _ in range(min(32, len(places)))]:
        stores = with_free_units(known, simulated=shipment.simulated).in_bulk(ids)
        yield from (stores[pk] for pk in ids if pk in stores)


def _why_unusable(store: Warehouse, shipment: Shipment, *, arriving_at: datetime) -> str | None:
    profile, free_units = shipment.profile, store.free_units  # type: ignore[attr-defined]
    if not store.active:
        return "out of use"
    if store.min_temp_c < profile.min_c or store.max_temp_c > profile.max_c:
        return f"kept at {store.min_temp_c:g} to {store.max_temp_c:g} °C, which is not within the load's band"
    if free_units < shipment.units:
        return f"has room for {max(0, free_units):,} of {shipment.units:,} units"
    return None if store.is_open(arriving_at) else "closed on arrival"


def divert(shipment: Shipment, *, to: Candidate, fix: Fix, emergency: bool, reason: str, run: Run) -> Diversion:
    """Recheck the store under its lock, reserve its room and issue the new route. The shipment is locked."""
    chosen = Warehouse.objects.filter(code=to.code)
    if not chosen.select_for_update(no_key=True):
        raise Refused(f"{to.name} no longer exists.")
    # Counted in a statement of its own, which sees what the lock's last holder reserved.
    store, now = with_free_units(chosen, simulated=shipment.simulated).get(), shipment.now
    expected_at = now + timedelta(minutes=to.minutes - settings.ENV.docking_minutes)
    if problem := _why_unusable(store, shipment, arriving_at=expected_at):
        raise Refused(f"{store} is no longer usable: {problem}.")
    diversion = shipment.diversions.create(
        warehouse=store,
        run=run,
        emergency=emergency,
        reason=reason,
        ordered_at=now,
        since=instant(fix.at),
        expected_at=expected_at,
    )
    shipment.routes.create(diversion=diversion, points=to.path, issued_at=now)
    lifecycle.advance(shipment, "rerouted", f"Diverted to {store}.", at=now, journey=Journey.REROUTED)
    return diversion


def call_off_doomed_diversions() -> None:
    """A store can be closed, filled or changed while a truck is on its way there."""
    for diversion in _en_route():
        if _why_doomed(diversion):
            with transaction.atomic():
                shipment = Shipment.objects.lock(diversion.shipment_id)
                if (current := _en_route().filter(pk=diversion.pk).first()) and (problem := _why_doomed(current)):
                    _call_off(shipment, current, f"{current.warehouse} is no longer usable: {problem}.")


def _en_route() -> QuerySet[Diversion]:
    return Diversion.objects.filter(status=DiversionStatus.EN_ROUTE).select_related("shipment").order_by("-id")


def _why_doomed(diversion: Diversion) -> str | None:
    shipment = diversion.shipment
    store: Any = with_free_units(
        Warehouse.objects.filter(pk=diversion.warehouse_id), simulated=shipment.simulated
    ).get()
    store.free_units += shipment.units  # Its own reservation is no obstacle.
    return _why_unusable(store, shipment, arriving_at=max(diversion.expected_at, shipment.now))


def _call_off(shipment: Shipment, diversion: Diversion, reason: str) -> None:
    diversion.status = DiversionStatus.ENDED
    diversion.save(update_fields=["status"])
    fix, plan = shipment.exposure().fix, shipment.routes.earliest("id").points
    shipment.routes.create(points=travel.rest_of(plan, fix.point) if fix else plan, issued_at=shipment.now)
    summary = f"The diversion was called off. {reason}"
    lifecycle.advance(shipment, "called_off", summary, at=shipment.now, journey=Journey.IN_TRANSIT)
    incidents.try_again(shipment, after=timedelta())
