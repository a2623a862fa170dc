"""Which cold stores can take a load."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from math import cos, radians, sin

from django.conf import settings
from django.db.models import Case, F, OuterRef, QuerySet, Subquery, Sum, When
from django.db.models.functions import Coalesce, Cos, Radians, Sin
from msgspec import Struct

from shipments.models import HOLDS_CAPACITY, MOVING, Diversion, Shipment, Warehouse
from shipments.roads import Roads
from shipments.rules import travel
from shipments.rules.geometry import Point
from shipments.rules.ranking import Candidate

MOST_CANDIDATES = 8
MOST_EXCLUSIONS = 12


class Exclusion(Struct):
    code: str
    name: str
    reason: str


def with_free_units(stores: QuerySet[Warehouse], *, simulated: bool | None = None) -> QuerySet[Warehouse]:
    """Real and simulated loads are counted apart, so a simulation never takes a real load's room.

    Unless told which, each store counts the loads of its own kind.
    """
    world = OuterRef("simulated") if simulated is None else simulated
    claims = Diversion.objects.filter(status__in=HOLDS_CAPACITY).values("warehouse")
    its_own = claims.filter(warehouse=OuterRef("pk"), shipment__simulated=world)
    units = Subquery(its_own.annotate(units=Sum("shipment__units")).values("units"))
    # Few stores hold anything, and the condition spares all the others a subquery.
    return stores.annotate(free_units=F("capacity_units") - Coalesce(Case(When(pk__in=claims, then=units)), 0))


def survey(shipment: Shipment, position: Point) -> tuple[list[Candidate], list[Exclusion]]:
    """The nearest usable stores, and why the nearer ones are not."""
    roads = Roads(position, shipment.route().points, shipment.hazard_zones())
    declined = set(shipment.diversions.filter(declined=True).values_list("warehouse_id", flat=True))
    candidates: list[Candidate] = []
    exclusions: list[Exclusion] = []
    for store in _nearest_first(shipment, position):
        reason = "declined already" if store.pk in declined else why_unsuited(store, shipment)
        if not reason:
            trip = trip_to(store, roads)
            arriving_at = shipment.now + timedelta(minutes=trip.minutes - settings.ENV.docking_minutes)
            closure = travel.closure_on(trip.path, roads.zones)
            reason = (
                f"the road is closed by “{closure.name}”"
                if closure
                else why_unusable(store, shipment, arriving_at=arriving_at)
            )
        if reason:
            exclusions.append(Exclusion(store.code, store.name, reason))
            continue
        candidates.append(trip)
        if len(candidates) == MOST_CANDIDATES:
            break
    return candidates, exclusions[:MOST_EXCLUSIONS]


def usable_now(shipment: Shipment) -> list[Candidate]:
    fix = shipment.totals.fix
    return survey(shipment, fix.point if fix else shipment.origin)[0] if shipment.journey in MOVING else []


def trip_to(store: Warehouse, roads: Roads) -> Candidate:
    way, config = roads.to(store.point), settings.ENV
    minutes, cost = way.minutes + config.docking_minutes, way.km * config.cost_per_km + store.handling_fee
    return Candidate(
        store.code, store.name, store.notes, round(way.km, 1), round(minutes, 1), round(cost, 2), way.path, way.by_road
    )


def _nearest_first(shipment: Shipment, position: Point) -> Iterable[Warehouse]:
    """Loads a few at first, because the answer is nearly always among them."""
    lat, its_lat, apart = radians(position.lat), Radians("lat"), Radians(F("lng") - position.lng)
    closeness = Sin(its_lat) * sin(lat) + Cos(its_lat) * cos(lat) * Cos(apart)  # The cosine of the distance.
    known = Warehouse.objects.filter(simulated__in={False, shipment.simulated}).order_by(closeness.desc(), "pk")
    stores, first, last = with_free_units(known, simulated=shipment.simulated), 0, 24
    while page := list(stores[first:last]):
        yield from page
        first, last = last, last * 4


def why_unusable(store: Warehouse, shipment: Shipment, *, arriving_at: datetime) -> str | None:
    return why_unsuited(store, shipment) or (None if store.is_open(arriving_at) else "closed on arrival")


def why_unsuited(store: Warehouse, shipment: Shipment) -> str | None:
    profile, free_units = shipment.profile, store.free_units  # type: ignore[attr-defined]
    if not store.active:
        return "out of use"
    if store.min_temp_c < profile.min_c or store.max_temp_c > profile.max_c:
        return f"kept at {store.min_temp_c:g} to {store.max_temp_c:g} °C, which is not within the load's band"
    if free_units < shipment.units:
        return f"has room for {max(0, free_units):,} of {shipment.units:,} units"
    return None
