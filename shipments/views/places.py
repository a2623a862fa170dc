"""The map, cold stores, hazards, and places by name."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from audit import changes
from audit.canonical import storable
from audit.pages import listing, showing_errors
from shipments import forms, gazetteer, stores
from shipments.filters import WarehouseFilter
from shipments.models import Hazard, Warehouse
from shipments.views.access import can_view, needs


@can_view
def live_map(request: HttpRequest, form: forms.HazardForm | None = None) -> HttpResponse:
    context = {
        "form": form or forms.HazardForm(initial={"kind": "flood", "severity": 0.5}),
        "hazards": Hazard.objects.filter(active=True).order_by("-id")[:100],
    }
    return render(request, "shipments/map.html", context)


@require_POST
@needs("shipments.add_hazard")
def add_hazard(request: HttpRequest) -> HttpResponse:
    form = forms.HazardForm(request.POST)
    if form.is_valid():
        with showing_errors(form):
            changes.save(form.instance, actor=request.user)
            return redirect("map")
    return live_map(request, form)


@require_POST
@needs("shipments.change_hazard")
def lift_hazard(request: HttpRequest, pk: int) -> HttpResponse:
    hazard = get_object_or_404(Hazard, pk=pk)
    hazard.active = False
    changes.save(hazard, actor=request.user)
    return redirect("map")


@can_view
def store_list(request: HttpRequest) -> HttpResponse:
    rows = stores.with_free_units(Warehouse.objects.all())
    return render(request, "shipments/stores.html", listing(request, WarehouseFilter, rows))


@needs("shipments.add_warehouse")
def new_store(request: HttpRequest) -> HttpResponse:
    return _edit_store(request, Warehouse(min_temp_c=2, max_temp_c=8))


@needs("shipments.change_warehouse")
def store(request: HttpRequest, code: str) -> HttpResponse:
    return _edit_store(request, get_object_or_404(Warehouse, code=code))


def _edit_store(request: HttpRequest, store: Warehouse) -> HttpResponse:
    form = forms.StoreForm(request.POST or None, instance=store)
    if form.is_valid():
        with showing_errors(form):
            changes.save(store, actor=request.user)
            messages.success(request, f"Saved {store}.")
            return redirect("overview" if "guided" in request.GET else "stores")
    return render(request, "shipments/store.html", {"form": form})


@can_view
def suggestions(request: HttpRequest) -> HttpResponse:
    typed = next(iter(request.GET.values()), "")  # htmx sends it under the name of the field that asks.
    return render(request, "shipments/_suggestions.html", {"places": gazetteer.suggest(storable(str(typed))[:100])})
