from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from audit.admin import AuditedAdmin, KeyHolderAdmin, ReadOnly
from secops.models import Alert, AlertSource, Delivery, Integration, ProtectedTarget, RemediationPolicy

BODY_SHOWN = 100_000


class AlertSourceForm(forms.ModelForm):
    secret = forms.CharField(
        required=False,
        max_length=200,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="Grafana's HMAC secret. With one, a signature is required. Leave it empty to keep what is stored.",
    )

    def clean_secret(self) -> Any:
        return self.cleaned_data["secret"] or self.instance.secret


@admin.register(AlertSource)
class AlertSourceAdmin(KeyHolderAdmin):
    form = AlertSourceForm
    list_display = ["name", "format", "severity_floor", "key_prefix", "active"]


class UnreadableFilter(admin.SimpleListFilter):
    title, parameter_name = "outcome", "unreadable"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("yes", "Unreadable, wholly or in part")]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        return queryset.exclude(problem="") if self.value() else queryset


@admin.register(Delivery)
class DeliveryAdmin(ReadOnly, admin.ModelAdmin):
    list_display = ["id", "source", "received_at", "problem"]
    list_filter = [UnreadableFilter, "source"]
    readonly_fields = ["payload"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).defer("body")

    def payload(self, delivery: Delivery) -> str:
        return format_html("<pre>{}</pre>", bytes(delivery.body[:BODY_SHOWN]).decode(errors="replace"))


@admin.register(Alert)
class AlertAdmin(ReadOnly, admin.ModelAdmin):
    list_display = ["id", "title", "source", "severity", "status", "agent_verdict", "person_verdict", "last_at"]
    list_filter = ["status", "severity", "source"]
    search_fields = ["title"]
    ordering = ["-id"]


@admin.register(Integration)
class IntegrationAdmin(AuditedAdmin):
    list_display = ["name", "slug", "kind", "url", "enabled", "may_act"]
    list_filter = ["kind", "enabled", "may_act"]
    search_fields = ["name", "slug"]


@admin.register(ProtectedTarget)
class ProtectedTargetAdmin(AuditedAdmin):
    list_display = ["pattern", "kind", "reason"]
    search_fields = ["pattern"]


@admin.register(RemediationPolicy)
class RemediationPolicyAdmin(AuditedAdmin):
    list_display = ["__str__", "stopped", "second_approver"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False
