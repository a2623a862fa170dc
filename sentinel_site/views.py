from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from shipments import panels
from shipments.forms import SimulatedShipmentForm


def overview(request: HttpRequest) -> HttpResponse:
    if not request.user.has_perm("shipments.view_shipment"):
        return redirect("security") if request.user.has_perm("secops.view_alert") else render(request, "no_role.html")
    return render(request, "overview.html", {"panels": panels.of_fleet(), "simulation": SimulatedShipmentForm()})
