"""What happened to shipments. It can be read here, never changed."""

from django.contrib import admin

from audit.admin import ReadOnly
from shipments.models import Alarm, Diversion, Excursion, Incident, LifecycleEvent, Route


class HistoryAdmin(ReadOnly, admin.ModelAdmin):
    search_fields = ["shipment__code"]
    ordering = ["-id"]


class RouteInline(ReadOnly, admin.TabularInline):
    model = Route
    readonly_fields = ["issued_at", "diversion", "points"]


@admin.register(Diversion)
class DiversionAdmin(HistoryAdmin):
    list_display = ["shipment", "warehouse", "status", "emergency", "ordered_at", "docked_at"]
    list_filter = ["status", "emergency"]
    inlines = [RouteInline]


@admin.register(Excursion)
class ExcursionAdmin(HistoryAdmin):
    list_display = ["assignment", "kind", "started_at", "ended_at", "peak_c"]
    list_select_related = ["assignment__device", "assignment__shipment"]
    list_filter = ["kind"]
    search_fields = ["assignment__shipment__code", "assignment__device__serial"]


@admin.register(Incident)
class IncidentAdmin(HistoryAdmin):
    list_display = ["shipment", "opened_at", "closed_at"]


@admin.register(Alarm)
class AlarmAdmin(HistoryAdmin):
    list_display = ["shipment", "kind", "message", "raised_at", "cleared_at"]
    list_filter = ["kind"]


@admin.register(LifecycleEvent)
class LifecycleEventAdmin(HistoryAdmin):
    list_display = ["shipment", "at", "kind", "summary", "actor"]
