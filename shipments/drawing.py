"""The data that the browser draws as maps and charts."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db import connection
from django.utils import timezone

from shipments.clock import instant
from shipments.models import WATCHED, Alarm, Assignment, Condition, Hazard, Route, Shipment, Warehouse
from shipments.rules.exposure import Tally
from shipments.rules.summary import newest_fix

CHART_BUCKETS = 400
FORECAST_MINUTES = 90
MAP_MARGIN_DEGREES = 3


def places(*, simulated: bool, around: Shipment | None = None) -> dict[str, Any]:
    stores = Warehouse.objects.filter(active=True, simulated__in={False, simulated}).order_by("id")
    if around:
        south, north = sorted([around.origin_lat, around.destination_lat])
        west, east = sorted([around.origin_lng, around.destination_lng])
        margin = MAP_MARGIN_DEGREES
        stores = stores.filter(lat__range=(south - margin, north + margin), lng__range=(west - margin, east + margin))
    hazards = Hazard.objects.filter(active=True, simulated__in={False, simulated})
    return {
        "stores": list(stores.values_list("name", "lat", "lng", "min_temp_c", "max_temp_c")),
        "hazards": list(hazards.values_list("name", "lat", "lng", "radius_km")),
    }


def fleet(*, routes_of: Sequence[Shipment]) -> dict[str, Any]:
    """Every watched truck, and the routes of those that the table shows."""
    alarmed = set(Alarm.objects.filter(cleared_at=None).values_list("shipment_id", flat=True))
    tallies = defaultdict(list)
    for pk, code, condition, tally in Assignment.objects.filter(shipment__journey__in=WATCHED).values_list(
        "shipment_id", "shipment__code", "shipment__condition", "tally"
    ):
        tallies[pk, code, condition].append(tally)
    trucks = [_truck(code, condition, pk in alarmed, its) for (pk, code, condition), its in tallies.items()]
    return {
        "trucks": list(filter(None, trucks)),
        "routes": _routes([each for each in routes_of if each.journey in WATCHED]),
    }


def one_truck(shipment: Shipment) -> dict[str, Any]:
    tallies = [each.tally for each in shipment.assignments.all()]
    truck = _truck(shipment.code, shipment.condition, shipment.alarms.filter(cleared_at=None).exists(), tallies)
    return {"trucks": [truck] if truck else [], "routes": _routes([shipment])}


def _truck(code: str, condition: str, alarmed: bool, tallies: list[Tally]) -> list[Any] | None:
    fix = newest_fix(tallies)
    state = "alarm" if alarmed and condition == Condition.OK else condition
    return [code, round(fix.lat, 4), round(fix.lng, 4), state] if fix else None


def _routes(shipments: Sequence[Shipment]) -> list[dict[str, Any]]:
    return [
        {"diverted": bool(each.diversion_id), "points": each.points}
        for each in Route.objects.filter(shipment__in=shipments)
    ]


def chart(shipment: Shipment) -> dict[str, Any]:
    diversion = shipment.diversions.last()
    marks = [("Diverted", diversion.ordered_at), ("Docked", diversion.docked_at)] if diversion else []
    return {
        "band": [shipment.profile.min_c, shipment.profile.max_c],
        "zone": timezone.get_current_timezone_name(),
        "marks": [(label, at.timestamp()) for label, at in marks if at],
        "forecast": _forecast(shipment),
        "series": [_series(each) for each in shipment.assignments.all() if each.tally.newest],
    }


def _forecast(shipment: Shipment) -> list[list[float]]:
    """Time, and the likely, lowest and highest temperature."""
    incident = shipment.incidents.filter(closed_at=None).first()
    if not (incident and incident.outlook and incident.outlook_from) or incident.outlook.may_pass:
        return []
    points = []
    for minutes in range(0, FORECAST_MINUTES + 1, 5):
        temps = [
            round(each.temp_c_after(minutes), 2)
            for each in (incident.outlook.likely, incident.outlook.best, incident.outlook.worst)
        ]
        points.append([incident.outlook_from.timestamp() + minutes * 60, temps[0], min(temps), max(temps)])
    return points


def _series(assignment: Assignment) -> dict[str, Any]:
    """The lowest and highest reading of each stretch of time, so that thinning never hides a peak."""
    start, end = assignment.starts_at or timezone.now(), instant(assignment.tally.newest.at)
    bucket_s = max(1, (end - start).total_seconds() / CHART_BUCKETS)
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT min(ARRAY[temp_c, date_part('epoch', at)]), max(ARRAY[temp_c, date_part('epoch', at)]),
                      date_part('epoch', min(at)), date_part('epoch', max(at))
               FROM shipments_reading WHERE device_id = %s AND at BETWEEN %s AND %s
               GROUP BY date_bin(make_interval(secs => %s), at, %s) ORDER BY 3""",
            [assignment.device_id, start, end, bucket_s, start],
        )
        buckets = cursor.fetchall()
    points: dict[float, float | None] = {}
    heard_until = None
    for lowest, highest, first_at, last_at in buckets:
        if heard_until and first_at - heard_until > assignment.max_gap_minutes * 60:
            points[(heard_until + first_at) / 2] = None  # Unknown time is a break in the line.
        points.update({at: temp_c for temp_c, at in (lowest, highest)})
        heard_until = last_at
    times = sorted(points)
    return {"device": assignment.device.serial, "at": times, "temp_c": [points[at] for at in times]}
