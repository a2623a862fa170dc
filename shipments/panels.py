"""The parts of the pages that update live, by element id.

They are rendered once for all viewers, so they hold nothing personal and no CSRF token.
"""

from typing import Any

from django.db.models import Case, Count, Exists, OuterRef, Prefetch, Q, QuerySet, Subquery, When
from django.template.loader import render_to_string
from django.utils import timezone

from agents.runs import runs_about
from audit import log
from shipments import drawing
from shipments.models import (
    MOVING,
    WATCHED,
    Alarm,
    AlarmKind,
    Condition,
    Excursion,
    Incident,
    Journey,
    LifecycleEvent,
    Shipment,
    Warehouse,
)
from shipments.quality import lots
from shipments.rules import travel
from shipments.rules.travel import Zone
from shipments.simulator import fleet

FLEET_ROWS = 50
ALARMS_SHOWN = 5
RUNS_SHOWN = 6
EVENTS_SHOWN = 6
ENTRIES_SHOWN = 8

Panels = dict[str, str]


def with_alarms(shipments: QuerySet[Shipment]) -> QuerySet:
    trips_at = Incident.objects.filter(shipment=OuterRef("pk"), closed_at=None).values("trips_at")
    ringing = Prefetch("alarms", Alarm.objects.filter(cleared_at=None), to_attr="ringing")
    return shipments.annotate(trips_at=Subquery(trips_at)).prefetch_related(ringing)


def of_fleet() -> Panels:
    ringing = Alarm.objects.filter(cleared_at=None)
    current = Shipment.objects.with_state().filter(
        Q(journey__in=[Journey.PLANNED, *WATCHED]) | Q(condition=Condition.ON_HOLD)
    )
    urgency = Case(
        When(journey__in=MOVING, condition__in=[Condition.AT_RISK, Condition.ON_HOLD], then=0),
        When(Exists(ringing.filter(shipment=OuterRef("pk"))), then=1),
        When(condition__in=[Condition.AT_RISK, Condition.ON_HOLD], then=2),
        When(journey__in=MOVING, then=3),
        default=4,
    )
    by_urgency = Case(*(When(kind=kind, then=rank) for rank, kind in enumerate(AlarmKind)))
    rows = list(with_alarms(current).order_by(urgency, "trips_at", "-id")[:FLEET_ROWS])
    context = {
        "shipments": rows,
        "counts": current.aggregate(
            current=Count("pk"),
            moving=Count("pk", filter=Q(journey__in=MOVING)),
            at_risk=Count("pk", filter=Q(condition=Condition.AT_RISK)),
            diverted=Count("pk", filter=Q(journey__in=[Journey.REROUTED, Journey.STAGED])),
            on_hold=Count("pk", filter=Q(condition=Condition.ON_HOLD)),
        ),
        "alarms": ringing.select_related("shipment").order_by(by_urgency, "-id")[:ALARMS_SHOWN],
        "alarm_count": ringing.count(),
        "has_stores": Warehouse.objects.exists(),
        "events": LifecycleEvent.objects.select_related("shipment").order_by("-id")[:EVENTS_SHOWN],
        "simulator": {"running": fleet.is_running(), "trucks": fleet.on_the_road().count()},
        "places": drawing.places(simulated=True),
        "trucks": drawing.fleet(routes_of=rows),
    }
    return _render("fleet", ["attention", "places", "trucks", "table", "events", "simulator"], context)


def of_shipment(shipment_id: int) -> Panels:
    shipment = with_alarms(Shipment.objects.with_state()).get(pk=shipment_id)
    recent_runs = list(runs_about(shipment).order_by("-id")[:RUNS_SHOWN])
    context = {
        "shipment": shipment,
        "run": recent_runs[0] if recent_runs else None,
        "earlier_runs": recent_runs[1:],
        "excursions": Excursion.objects.filter(assignment__shipment=shipment)
        .select_related("assignment__device")
        .reverse()[:ENTRIES_SHOWN],
        "entries": log.trail(shipment).reverse()[:ENTRIES_SHOWN],
        "places": drawing.places(simulated=shipment.simulated, around=shipment),
        "trucks": drawing.one_truck(shipment),
        "hazards_ahead": _hazards_ahead(shipment),
        "request_to_divert": recent_runs
        and recent_runs[0].approvals.filter(status="pending", expires_at__gt=timezone.now()).first(),
        "files": shipment.logger_files.defer("content"),
        "budgets": lots.use_of_budgets(shipment),
        "can_close": any(each.tally.episode and each.is_silent for each in shipment.assignments.all()),
        "chart": drawing.chart(shipment),
    }
    return _render(
        "shipment", ["status", "places", "trucks", "chart", "exposure", "request", "records", "agent", "trail"], context
    )


def _hazards_ahead(shipment: Shipment) -> list[tuple[Zone, float]]:
    if shipment.journey not in MOVING:
        return []
    fix, route = shipment.totals.fix, shipment.route().points
    return travel.hazards_ahead(travel.rest_of(route, fix.point) if fix else route, shipment.hazard_zones())


def shipment_version(shipment_id: int) -> Any:
    """Cheap to ask, and different whenever `of_shipment` would be."""
    shipment = Shipment.objects.get(pk=shipment_id)
    entries = log.trail(shipment).values_list("sequence").last()
    progress = list(shipment.logger_files.values_list("status", "progress"))
    return entries, progress, shipment.exposure(), shipment.simulated_now, timezone.now().minute


def _render(page: str, names: list[str], context: dict[str, Any]) -> Panels:
    return {
        name: render_to_string([f"shipments/{page}/_{name}.html", f"shipments/_{name}.html"], context) for name in names
    }
