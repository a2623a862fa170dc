"""What the browser draws on a map. Each thing is a part of its own, so that only what has changed is sent."""

from django.db.models import Q, QuerySet

from audit.pages import Panels
from shipments import live_state, stores
from shipments.models import WATCHED, Condition, Hazard, Journey, Route, Shipment, Warehouse

MARGIN_DEGREES = 3
MOST_ROUTES = 60


def of_fleet() -> Panels:
    """Every watched truck. Among many, only those in trouble have their routes drawn."""
    watched = Shipment.objects.filter(journey__in=WATCHED)
    trucks = _trucks(watched)
    if len(trucks) > MOST_ROUTES:
        watched = watched.filter(Q(journey=Journey.REROUTED) | Q(condition=Condition.AT_RISK))
    return trucks | _routes(watched.order_by("-id")[:MOST_ROUTES])


def of_places() -> Panels:
    return _places(Warehouse.objects.all(), simulated=True)


def of_shipment(shipment_id: int) -> Panels:
    just_it = Shipment.objects.filter(pk=shipment_id)
    shipment = just_it.get()
    south, north = sorted([shipment.origin_lat, shipment.destination_lat])
    west, east = sorted([shipment.origin_lng, shipment.destination_lng])
    nearby = Warehouse.objects.filter(
        lat__range=(south - MARGIN_DEGREES, north + MARGIN_DEGREES),
        lng__range=(west - MARGIN_DEGREES, east + MARGIN_DEGREES),
    )
    return _trucks(just_it) | _routes(just_it) | _places(nearby, simulated=shipment.simulated)


def _trucks(shipments: QuerySet[Shipment]) -> Panels:
    return {
        f"truck:{load.code}": (
            round(load.position.lat, 4),
            round(load.position.lng, 4),
            "alarm" if load.alarmed and load.condition == Condition.OK else load.condition,
            load.temp_c,
        )
        for load in live_state.of(shipments)
        if load.position
    }


def _routes(shipments: QuerySet[Shipment]) -> Panels:
    """Each load's plan, and the route in force if that is another."""
    first: dict[int, Route] = {}
    last: dict[int, Route] = {}
    for route in Route.objects.filter(shipment__in=shipments.values("pk")):
        first.setdefault(route.shipment_id, route)
        last[route.shipment_id] = route
    return {f"route:{each.pk}": (each.points, bool(each.diversion_id)) for each in [*first.values(), *last.values()]}


def _places(warehouses: QuerySet[Warehouse], *, simulated: bool) -> Panels:
    worlds = {False, simulated}
    usable = stores.with_free_units(warehouses.filter(active=True, simulated__in=worlds).order_by())
    columns = ["name", "lat", "lng", "min_temp_c", "max_temp_c", "free_units"]
    hazards = Hazard.objects.filter(active=True, simulated__in=worlds)
    return {
        **{f"store:{store[0]}": store[1:] for store in usable.values_list("pk", *columns)},
        **{f"hazard:{each.pk}": (each.name, each.lat, each.lng, each.radius_km) for each in hazards},
    }
