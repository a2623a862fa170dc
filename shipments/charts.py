"""The data that the browser draws as a temperature chart."""

from datetime import timedelta
from typing import Any

from django.db import connection, transaction
from django.utils import timezone

from shipments.clock import instant
from shipments.models import Assignment, Shipment

CHART_BUCKETS = 400
FORECAST_MINUTES = 90

# A walk of the index for each stretch is several times quicker than grouping all the readings.
_STRETCH = """shipments_reading WHERE device_id = %(device)s
              AND at >= since AND at < least(since + %(step)s, %(end)s + interval '1 microsecond')"""
_EXTREMES = f"""
    SELECT date_part('epoch', first_at), date_part('epoch', last_at),
           (SELECT date_part('epoch', at) FROM {_STRETCH} AND temp_c = lowest_c ORDER BY at LIMIT 1), lowest_c,
           (SELECT date_part('epoch', at) FROM {_STRETCH} AND temp_c = highest_c ORDER BY at DESC LIMIT 1), highest_c
    FROM generate_series(%(start)s, %(end)s, %(step)s) AS since,
         LATERAL (SELECT min(at), max(at), min(temp_c), max(temp_c) FROM {_STRETCH} HAVING count(*) > 0)
         AS stretch (first_at, last_at, lowest_c, highest_c)
    ORDER BY since"""  # noqa: S608 - made of constants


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
    step = max(timedelta(seconds=1), (end - start) / CHART_BUCKETS)
    terms: dict[str, Any] = {"device": assignment.device_id, "start": start, "end": end, "step": step}
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL jit = off")  # Compiling the query would take longer than running it.
        cursor.execute(_EXTREMES, terms)
        buckets = cursor.fetchall()
    points: dict[float, float | None] = {}
    heard_until = None
    for first_at, last_at, lowest_at, lowest_c, highest_at, highest_c in buckets:
        if heard_until and first_at - heard_until > assignment.max_gap_minutes * 60:
            points[(heard_until + first_at) / 2] = None  # Unknown time is a break in the line.
        points.update({lowest_at: lowest_c, highest_at: highest_c})
        heard_until = last_at
    times = sorted(points)
    return {"device": assignment.device.serial, "at": times, "temp_c": [points[at] for at in times]}
