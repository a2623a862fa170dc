from django.contrib import admin

from audit.admin import AuditedAdmin, KeyHolderAdmin
from shipments.admin.sheets import SheetAdmin
from shipments.models import Device, Hazard, IngestKey, Lot, Product, Rule, StabilityBudget, Warehouse
from shipments.sheets.stores import Stores

admin.site.register(IngestKey, KeyHolderAdmin)


class RuleInline(admin.TabularInline):
    model = Rule
    extra = 0


@admin.register(Product)
class ProductAdmin(AuditedAdmin):
    list_display = ["name", "slug", "min_temp_c", "max_temp_c", "ask_first"]
    list_filter = ["ask_first"]
    search_fields = ["name", "slug"]
    prepopulated_fields = {"slug": ["name"]}
    inlines = [RuleInline]


@admin.register(Warehouse)
class WarehouseAdmin(SheetAdmin, AuditedAdmin):
    sheet = Stores
    list_display = ["code", "name", "min_temp_c", "max_temp_c", "capacity_units", "active", "simulated"]
    list_filter = ["active", "simulated"]
    search_fields = ["code", "name"]
    fields = [
        "code", "name", ("lat", "lng"), ("min_temp_c", "max_temp_c"), "capacity_units", "handling_fee",
        ("opens_at", "closes_at"), "time_zone", "contact", "active", "notes",
    ]  # fmt: skip


@admin.register(Hazard)
class HazardAdmin(AuditedAdmin):
    list_display = ["name", "kind", "radius_km", "severity", "closes_roads", "active", "simulated"]
    list_filter = ["active", "kind", "simulated"]
    search_fields = ["name"]


@admin.register(Device)
class DeviceAdmin(AuditedAdmin):
    list_display = ["serial", "calibration_due", "max_gap_minutes", "unit", "simulated"]
    list_filter = ["calibration_due", "simulated"]
    search_fields = ["serial"]


class BudgetInline(admin.TabularInline):
    model = StabilityBudget
    extra = 0


@admin.register(Lot)
class LotAdmin(AuditedAdmin):
    list_display = ["code", "product"]
    search_fields = ["code"]
    inlines = [BudgetInline]
