from collections.abc import Callable

from django.contrib.auth.decorators import permission_required
from django.core.exceptions import ValidationError
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from audit.pages import chain_context, explaining, page_of, submitted
from shipments import forms, journeys, panels
from shipments.models import Reading, Shipment
from shipments.simulator import fleet

can_view = permission_required("shipments.view_shipment", raise_exception=True)
can_add = permission_required("shipments.add_shipment", raise_exception=True)
can_change = permission_required("shipments.change_shipment", raise_exception=True)
can_simulate = permission_required("shipments.run_simulator", raise_exception=True)


@can_view
def shipment_list(request: HttpRequest) -> HttpResponse:
    search, found = forms.SearchForm(request.GET), Shipment.objects.with_state().order_by("-id")
    search.is_valid()
    if words := search.cleaned_data.get("q"):
        found = found.filter(
            Q(code__icontains=words) | Q(origin_name__icontains=words) | Q(destination_name__icontains=words)
        )
    if journey := search.cleaned_data.get("journey"):
        found = found.filter(journey=journey)
    return render(
        request, "shipments/list.html", {"search": search, "page": page_of(request, panels.with_alarms(found))}
    )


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


@can_add
def new_shipment(request: HttpRequest) -> HttpResponse:
    form = forms.ShipmentForm(request.POST or None)
    if form.is_valid():
        departed_at = timezone.now() if form.cleaned_data["departs_now"] else None
        try:
            return redirect(
                journeys.plan(
                    form.instance,
                    serials=form.cleaned_data["devices"],
                    departed_at=departed_at,
                    actor=request.user,
                )
            )
        except ValidationError as error:
            form.add_error(None, error)
    return render(request, "shipments/new.html", {"form": form})


@require_POST
@can_change
def record(request: HttpRequest, code: str, milestone: Callable[..., Shipment]) -> HttpResponse:
    with explaining(request):
        milestone(get_object_or_404(Shipment, code=code), actor=request.user)
    return redirect("shipment", code)


@require_POST
@can_change
def cancel(request: HttpRequest, code: str) -> HttpResponse:
    with explaining(request):
        journeys.cancel(
            get_object_or_404(Shipment, code=code), actor=request.user, **submitted(forms.ReasonForm, request)
        )
    return redirect("shipment", code)


@require_POST
@can_simulate
def switch_simulator(request: HttpRequest, running: bool) -> HttpResponse:
    fleet.set_running(running, actor=request.user)
    return HttpResponse(status=204)  # The page hears of the change over its socket.


@require_POST
@can_simulate
def add_simulated_shipment(request: HttpRequest) -> HttpResponse:
    with explaining(request):
        return redirect(fleet.add_truck(actor=request.user, **submitted(forms.SimulatedShipmentForm, request)))
    return redirect("overview")
