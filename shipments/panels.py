"""The parts of a shipment's page that update live."""

from typing import Any

from django.utils import timezone

from agents.runs import runs_about
from audit import log
from audit.pages import Panels, render_panels
from shipments import charts
from shipments.models import (
    MOVING,
    Excursion,
    Shipment,
)
from shipments.quality import lots
from shipments.rules import travel
from shipments.rules.travel import Zone

RUNS_SHOWN = 6
ENTRIES_SHOWN = 8


def of_shipment(shipment_id: int) -> Panels:
    shipment = Shipment.objects.for_table().get(pk=shipment_id)
    recent_runs = list(runs_about(shipment).order_by("-id")[:RUNS_SHOWN])
    context = {
        "shipment": shipment,
        "run": recent_runs[0] if recent_runs else None,
        "earlier_runs": recent_runs[1:],
        "excursions": Excursion.objects.filter(assignment__shipment=shipment)
        .select_related("assignment__device")
        .reverse()[:ENTRIES_SHOWN],
        "entries": log.trail(shipment).reverse()[:ENTRIES_SHOWN],
        "hazards_ahead": _hazards_ahead(shipment),
        "request_to_divert": recent_runs
        and recent_runs[0].approvals.filter(status="pending", expires_at__gt=timezone.now()).first(),
        "files": shipment.logger_files.defer("content"),
        "budgets": lots.use_of_budgets(shipment),
        "can_close": any(each.tally.episode and each.is_silent for each in shipment.assignments.all()),
        "chart": charts.of_shipment(shipment),
    }
    names = ["status", "chart", "exposure", "request", "records", "agent", "trail"]
    return render_panels("shipments/shipment", names, context)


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
