"""Warns of a hazard on a truck's route before the truck reaches it."""

from django.db import transaction

from shipments import live_state
from shipments.alarms import clear_alarms, raise_alarm
from shipments.models import MOVING, Alarm, AlarmKind, Hazard, Route, Shipment
from shipments.rules import travel
from shipments.rules.geometry import Point, beginning, distance_km

WARN_WITHIN_KM = 150


def warn_trucks() -> None:
    warnings = _warnings()
    warned = set(Alarm.objects.filter(kind=AlarmKind.HAZARD_AHEAD, cleared_at=None).values_list("shipment", flat=True))
    for pk in warned ^ warnings.keys():
        with transaction.atomic():
            shipment = Shipment.objects.lock(pk)
            if pk in warnings and shipment.journey in MOVING:
                raise_alarm(shipment, AlarmKind.HAZARD_AHEAD, warnings[pk])
            else:
                clear_alarms(shipment, [AlarmKind.HAZARD_AHEAD])


def _warnings() -> dict[int, str]:
    hazards = [(each.simulated, each.zone) for each in Hazard.objects.filter(active=True)]
    near = {}
    for load in live_state.of(Shipment.objects.filter(journey__in=MOVING)) if hazards else ():
        if load.position:
            zones = [
                zone for simulated, zone in hazards if simulated <= load.simulated and _is_near(load.position, zone)
            ]
            if zones:
                near[load.id] = load.position, zones
    warnings = {}
    for route in Route.objects.filter(shipment__in=near).order_by("shipment_id", "-id").distinct("shipment_id"):
        position, zones = near[route.shipment_id]
        if ahead := travel.hazards_ahead(beginning(travel.rest_of(route.points, position), WARN_WITHIN_KM), zones):
            zone = ahead[0][0]
            warnings[route.shipment_id] = f"Its route leads into “{zone.name}”" + (
                ", where roads are closed." if zone.closes_roads else "."
            )
    return warnings


def _is_near(position: Point, zone: travel.Zone) -> bool:
    return distance_km(position, zone.centre) <= zone.radius_km + WARN_WITHIN_KM
