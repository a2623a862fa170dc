from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh

from audit.pages import Panels, explaining, render_panels, showing_errors
from shipments import forms
from shipments.models import SimulatedTruck
from shipments.simulator import fleet
from shipments.views.access import needs

TRUCKS_SHOWN = 50
can_simulate = needs("shipments.run_simulator")


def panels() -> Panels:
    trucks = SimulatedTruck.objects.select_related("shipment").order_by("finished", "-id")[:TRUCKS_SHOWN]
    context = {"trucks": [(each, fleet.story_of(each)) for each in trucks], "running": fleet.is_running()}
    return render_panels("shipments/simulation", ["simulator"], context)


@can_simulate
def simulation(request: HttpRequest) -> HttpResponse:
    form = forms.SimulatedShipmentForm(request.POST or None)
    if form.is_valid():
        with showing_errors(form):
            return redirect(fleet.add_truck(actor=request.user, **form.cleaned_data))
    return render(request, "shipments/simulation.html", {"form": form, "panels": panels()})


@require_POST
@can_simulate
def switch(request: HttpRequest, running: bool, code: str | None = None) -> HttpResponse:
    if code:
        get_object_or_404(SimulatedTruck, shipment__code=code)
    fleet.set_running(running, only=code, actor=request.user)
    return HttpResponse(status=204)  # The page hears of the change over its socket.


@require_POST
@can_simulate
def replay(request: HttpRequest, code: str) -> HttpResponse:
    with explaining(request):
        again = fleet.replay(get_object_or_404(SimulatedTruck, shipment__code=code), actor=request.user)
        return HttpResponseClientRedirect(again.get_absolute_url())
    return HttpResponseClientRefresh()
