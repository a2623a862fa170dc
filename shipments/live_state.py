"""Where many loads are and how they are, from their running totals and in two queries."""

from collections import defaultdict
from datetime import datetime

from django.db.models import QuerySet
from msgspec import Struct

from shipments.clock import instant
from shipments.models import Alarm, Shipment
from shipments.rules.exposure import Tally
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
    tallies: dict[tuple, list[Tally]] = defaultdict(list)
    profiles = {}
    for *load, profile, tally in shipments.values_list(*columns):
        tallies[tuple(load)] += [tally] if tally else []
        profiles[load[0]] = profile
    states = []
    for (pk, code, journey, condition, simulated), its in tallies.items():
        fix, worst = newest_fix(its), worst_now(its, profiles[pk])
        newest = worst.newest if worst else None
        temp_c, at = (newest.temp_c, instant(newest.at)) if newest else (None, None)
        position = fix.point if fix else None
        states.append(LiveState(pk, code, journey, condition, simulated, pk in alarmed, temp_c, at, position))
    return states
