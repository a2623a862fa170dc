"""The dispatcher's page for a diversion, and the pages that the store and the driver get by link."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from audit.pages import explaining, site_url, submitted
from shipments import diversions, forms, links, stores
from shipments.models import Diversion, Shipment
from shipments.views.access import can_change


@can_change
def handover(request: HttpRequest, code: str) -> HttpResponse:
    shipment = get_object_or_404(Shipment, code=code)
    context = {
        "shipment": shipment,
        "links": links.of_shipment(shipment, site=site_url(request)),
        "stores": stores.usable_now(shipment),
        "form": forms.InstructionsForm(instance=shipment),
    }
    return render(request, "shipments/handover.html", context)


@login_not_required
@never_cache
def by_link(request: HttpRequest, token: str) -> HttpResponse:
    """Opening it changes nothing, because mail and chat programs open links by themselves."""
    if not (signed := links.read(token)):
        return render(request, "shipments/handover_link.html", status=410)
    pk, party = signed
    diversion = get_object_or_404(Diversion, pk=pk)
    if request.method == "POST":
        with explaining(request):
            values = submitted(forms.HandoverForm, request)
            diversions.answer(diversion, party=party, accept=values["answer"] == "accept", reason=values["reason"])
        return redirect("handover_link", token)
    return render(request, "shipments/handover_link.html", {"diversion": diversion, "party": party})
