"""The dispatcher's page for a diversion, and the pages that the store and the driver get by link."""

from collections.abc import Callable
from datetime import timedelta

from django.contrib.auth.decorators import login_not_required
from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from audit.pages import explaining, submitted
from shipments import diversions, forms, stores
from shipments.models import MOVING, Diversion, DiversionStatus, Shipment
from shipments.views import can_change

PARTIES = ("store", "driver")
LINK_LASTS = timedelta(hours=12)
SALT = "handover"


def links(request: HttpRequest, shipment: Shipment) -> dict[str, str]:
    diversion = shipment.diversions.filter(status=DiversionStatus.EN_ROUTE).first()
    tokens = {party: signing.dumps([diversion.pk, party], salt=SALT) for party in PARTIES} if diversion else {}
    return {
        party: request.build_absolute_uri(reverse("handover_link", args=[token])) for party, token in tokens.items()
    }


@can_change
def handover(request: HttpRequest, code: str) -> HttpResponse:
    shipment = get_object_or_404(Shipment, code=code)
    fix = shipment.totals.fix
    usable = stores.survey(shipment, fix.point if fix else shipment.origin)[0] if shipment.journey in MOVING else []
    context = {"shipment": shipment, "links": links(request, shipment), "stores": usable}
    return render(request, "shipments/handover.html", context)


@require_POST
@can_change
def decide(
    request: HttpRequest, code: str, change: Callable[..., Shipment], form: type = forms.ReasonForm
) -> HttpResponse:
    with explaining(request):
        change(get_object_or_404(Shipment, code=code), actor=request.user, **submitted(form, request))
    return redirect("handover", code)


@login_not_required
@never_cache
def by_link(request: HttpRequest, token: str) -> HttpResponse:
    """Opening it changes nothing, because mail and chat programs open links by themselves."""
    try:
        pk, party = signing.loads(token, salt=SALT, max_age=LINK_LASTS)
    except signing.BadSignature:
        return render(request, "shipments/handover_link.html", status=410)
    diversion = get_object_or_404(Diversion, pk=pk)
    if request.method == "POST":
        with explaining(request):
            values = submitted(forms.HandoverForm, request)
            diversions.answer(diversion, party=party, accept=values["answer"] == "accept", reason=values["reason"])
        return redirect("handover_link", token)
    return render(request, "shipments/handover_link.html", {"diversion": diversion, "party": party})
