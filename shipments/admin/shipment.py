from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html

from audit.admin import ReadOnly
from shipments.admin.history import RouteInline
from shipments.models import Assignment, LifecycleEvent, Shipment


class AssignmentInline(ReadOnly, admin.TabularInline):
    model = Assignment
    fields = ["device", "starts_at", "ends_at", "max_gap_minutes", "heard_at"]


class LifecycleEventInline(ReadOnly, admin.TabularInline):
    model = LifecycleEvent


@admin.register(Shipment)
class ShipmentAdmin(ReadOnly, admin.ModelAdmin):
    """States change on the shipment's own page, through the same functions as everywhere else."""

    list_display = ["code", "product", "origin_name", "destination_name", "journey", "condition", "simulated"]
    list_filter = ["journey", "condition", "simulated", "product"]
    search_fields = ["code", "origin_name", "destination_name"]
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

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm("shipments.add_shipment")

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect("new_shipment")
