"""The cold chain's part of the home page: what needs someone now, and the fleet."""

from collections import Counter

from django.db.models import Count, F, Q, QuerySet

from agents import approvals
from audit import visibility
from audit.pages import Panels, render_panels
from shipments import incidents
from shipments.models import MOVING, WATCHED, Alarm, Condition, Incident, Journey, LifecycleEvent, Shipment

CARD_ROWS = 5
FLEET_ROWS = 25
EVENTS_SHOWN = 8
IN_DANGER = [Condition.AT_RISK, Condition.ON_HOLD]


def counts() -> dict[str, int]:
    journeys = Counter(
        dict(Shipment.objects.filter(journey__in=WATCHED).values_list("journey").annotate(Count("pk")).order_by())
    )
    conditions = Counter(
        dict(Shipment.objects.filter(condition__in=IN_DANGER).values_list("condition").annotate(Count("pk")).order_by())
    )
    return {
        "moving": sum(journeys[each] for each in MOVING),
        "diverted": journeys[Journey.REROUTED] + journeys[Journey.STAGED],
        "at_risk": conditions[Condition.AT_RISK],
        "on_hold": conditions[Condition.ON_HOLD],
        "alarms": Alarm.objects.filter(cleared_at=None).count(),
    }


def urgent() -> QuerySet[Shipment]:
    """Loads on the road that are in trouble or forecast to be, the one with the least time left first."""
    forecast = Incident.objects.filter(closed_at=None, trips_at__isnull=False).order_by().values("shipment")
    troubled = Shipment.objects.filter(condition__in=IN_DANGER).order_by().values("pk")
    loads = Shipment.objects.for_table().filter(pk__in=troubled.union(forecast), journey__in=MOVING)
    return loads.order_by(F("time_left").asc(), "-id")


def of_needs() -> Panels:
    requests = list(approvals.pending(incidents.RUN_KIND)[:CARD_ROWS])
    loads = visibility.records_named([each.run.subject for each in requests])
    context = {
        "urgent": urgent()[:CARD_ROWS],
        "requests": [(each, loads[each.run.subject]) for each in requests],
        "held": Shipment.objects.filter(condition=Condition.ON_HOLD).order_by("simulated", "id")[:CARD_ROWS],
        "counts": counts(),
    }
    return render_panels("shipments/home", ["urgent", "requests", "held", "counts"], context)


def of_fleet() -> Panels:
    current = Shipment.objects.filter(journey__in=[Journey.PLANNED, *WATCHED]).order_by("-id")
    alarmed = Q(pk__in=Alarm.objects.filter(cleared_at=None).values("shipment"))
    # Each is a short walk of an index. One sort by urgency would have to weigh the whole fleet.
    ranks = [urgent(), current.filter(alarmed), current.filter(condition__in=IN_DANGER), current]
    ids = list(dict.fromkeys(pk for rank in ranks for pk in rank.values_list("pk", flat=True)[:FLEET_ROWS]))
    rows = Shipment.objects.for_table().in_bulk(ids[:FLEET_ROWS])
    context = {
        "shipments": [rows[pk] for pk in ids[:FLEET_ROWS]],
        "events": LifecycleEvent.objects.select_related("shipment").order_by("-id")[:EVENTS_SHOWN],
    }
    return render_panels("shipments/home", ["fleet", "events"], context)
