"""Leads a new install to its first store, shipment and reading."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.cache import never_cache

from audit.pages import site_url
from shipments.models import WATCHED, Assignment, IngestKey, Shipment, Warehouse
from shipments.telemetry import endpoint
from shipments.views.access import needs


def progress() -> dict[str, bool] | None:
    """None once all three are done, and in the demo."""
    done = {
        "store": Warehouse.objects.filter(simulated=False).exists(),
        "shipment": Shipment.objects.filter(simulated=False).exists(),
        "reading": Assignment.objects.filter(shipment__simulated=False, heard_at__isnull=False).exists(),
    }
    return None if all(done.values()) or settings.ENV.demo_url else done


@never_cache
@needs("shipments.add_ingestkey")
def first_reading(request: HttpRequest) -> HttpResponse:
    riding = Assignment.objects.filter(shipment__simulated=False, shipment__journey__in=WATCHED, ends_at=None).last()
    context: dict[str, Any] = {"riding": riding, "url": site_url(request) + endpoint.PATH, "now": timezone.now()}
    if request.method == "POST":
        context["key"] = IngestKey(name="First tracker").issue_key(actor=request.user)
    return render(request, "shipments/first_reading.html", context)
