"""Where many loads are and how they are, from their running totals and in two queries."""

from datetime import datetime
from itertools import groupby
from operator import itemgetter

from django.db.models import QuerySet
from msgspec import Struct

from shipments.clock import instant
from shipments.models import Alarm, Shipment
from shipments.rules.geometry import Point
from shipments.rules.summary import newest_fix, worst_now


class LiveState(Struct, gc=False):
    id: int
    code: str
    journey: str
    condition: str
    simulated: bool
    alarmed: bool
    temp_c: float | None
    last_reading_at: datetime | None
    position: Point | None


def of(shipments: QuerySet[Shipment]) -> list[LiveState]:
    alarmed = set(Alarm.objects.filter(cleared_at=None).order_by().values_list("shipment_id", flat=True))
    columns = ["id", "code", "journey", "condition", "simulated", "profile", "assignments__tally"]
    states = []
    for load, rows in groupby(shipments.order_by("id").values_list(*columns), itemgetter(slice(-1))):
        pk, code, journey, condition, simulated, profile = load
        tallies = [row[-1] for row in rows if row[-1]]
        fix, worst = newest_fix(tallies), worst_now(tallies, profile)
        newest = worst.newest if worst else None
        temp_c, at = (newest.temp_c, instant(newest.at)) if newest else (None, None)
        position = fix.point if fix else None
        states.append(LiveState(pk, code, journey, condition, simulated, pk in alarmed, temp_c, at, position))
    return states
