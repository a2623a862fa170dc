from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from audit.pages import chain_context, explaining, listing, page_of, showing_errors, submitted
from shipments import forms, panels, planning
from shipments.filters import ShipmentFilter
from shipments.models import Reading, Shipment
from shipments.views.access import can_change, can_view, needs


@can_view
def shipment_list(request: HttpRequest) -> HttpResponse:
    shipments = Shipment.objects.for_table().order_by("-id")
    return render(request, "shipments/list.html", listing(request, ShipmentFilter, shipments))


@can_view
def shipment_page(request: HttpRequest, code: str) -> HttpResponse:
    shipment = get_object_or_404(Shipment, code=code)
    return render(request, "shipments/shipment.html", {"shipment": shipment, "panels": panels.of_shipment(shipment.pk)})


@can_view
def audit_trail(request: HttpRequest, code: str) -> HttpResponse:
    shipment = get_object_or_404(Shipment, code=code)
    return render(request, "shipments/audit.html", {"shipment": shipment, **chain_context(request, shipment)})


@can_view
def readings(request: HttpRequest, code: str) -> HttpResponse:
    shipment = get_object_or_404(Shipment, code=code)
    newest_first = Reading.objects.of(shipment).select_related("device").reverse()
    return render(request, "shipments/readings.html", {"shipment": shipment, "page": page_of(request, newest_first)})


@needs("shipments.add_shipment")
def new_shipment(request: HttpRequest) -> HttpResponse:
    form = forms.ShipmentForm(request.POST or None)
    if form.is_valid():
        serials, departed_at = (
            form.cleaned_data["devices"],
            timezone.now() if form.cleaned_data["departs_now"] else None,
        )
        with showing_errors(form):
            return redirect(planning.plan(form.instance, serials=serials, departed_at=departed_at, actor=request.user))
    return render(request, "shipments/new.html", {"form": form})


@require_POST
@can_change
def change(
    request: HttpRequest, code: str, change: Callable[..., Shipment], form: type, then: str = "shipment"
) -> HttpResponse:
    """Any one state change, with the values of its small form."""
    with explaining(request):
        change(get_object_or_404(Shipment, code=code), actor=request.user, **submitted(form, request))
    return redirect(then, code)
