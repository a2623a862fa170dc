"""The data that the browser draws as a temperature chart."""

from typing import Any

from django.db import connection
from django.utils import timezone

from shipments.clock import instant
from shipments.models import Assignment, Shipment

CHART_BUCKETS = 400
FORECAST_MINUTES = 90


def of_shipment(shipment: Shipment) -> dict[str, Any]:
    diversion = shipment.diversions.last()
    marks = [("Diverted", diversion.ordered_at), ("Docked", diversion.docked_at)] if diversion else []
    return {
        "band": [shipment.profile.min_c, shipment.profile.max_c],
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
