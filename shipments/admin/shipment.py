from collections.abc import Callable
from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html

from audit.admin import ReadOnly
from audit.pages import explaining
from shipments import journeys
from shipments.admin.history import RouteInline
from shipments.admin.sheets import SheetAdmin
from shipments.models import Assignment, LifecycleEvent, Shipment
from shipments.sheets.loads import Shipments


class AssignmentInline(ReadOnly, admin.TabularInline):
    model = Assignment
    fields = ["device", "starts_at", "ends_at", "max_gap_minutes", "heard_at"]


class LifecycleEventInline(ReadOnly, admin.TabularInline):
    model = LifecycleEvent


@admin.register(Shipment)
class ShipmentAdmin(ReadOnly, SheetAdmin):
    """States change only through the same functions as everywhere else."""

    sheet = Shipments
    actions = ["depart", "deliver"]
    list_select_related = ["product"]
    list_display = ["code", "product", "origin_name", "destination_name", "journey", "condition", "simulated"]
    list_filter = ["journey", "condition", "simulated", "product"]
    search_fields = ["code", "origin_name", "destination_name", "lot__code"]
    ordering = ["-id"]
    readonly_fields = [
        "journey",
        "condition",
        "hold_reason",
        "departed_at",
        "ended_at",
        "simulated",
        "readings",
    ]
    inlines = [AssignmentInline, RouteInline, LifecycleEventInline]

    def readings(self, shipment: Shipment) -> str:
        link = reverse("readings", args=[shipment.code])
        return format_html('<a href="{}">{} readings</a>', link, shipment.totals.reading_count)

    @admin.action(description="Record departure, now", permissions=["move"])
    def depart(self, request: HttpRequest, shipments: QuerySet[Shipment]) -> None:
        self._move(request, shipments, journeys.depart)

    @admin.action(description="Record delivery, now", permissions=["move"])
    def deliver(self, request: HttpRequest, shipments: QuerySet[Shipment]) -> None:
        self._move(request, shipments, journeys.record_delivery)

    def _move(self, request: HttpRequest, shipments: QuerySet[Shipment], change: Callable[..., Shipment]) -> None:
        moved = 0
        for shipment in shipments:
            with explaining(request):
                change(shipment, actor=request.user)
                moved += 1
        self.message_user(request, f"Recorded for {moved} of {len(shipments)}.")

    def has_move_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("shipments.change_shipment")

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm("shipments.add_shipment")

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        return redirect("new_shipment")
