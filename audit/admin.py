from typing import Any

from django.contrib import admin, messages
from django.db.models import Model, QuerySet
from django.forms import ModelForm
from django.http import HttpRequest

from audit import changes
from audit.models import Entry


class ReadOnly:
    """For records that only the product's own functions write."""

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class AuditedAdmin(admin.ModelAdmin):
    """Logs old and new values, for the record and its inlines."""

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        # A superuser passes every check, even for a record that is meant to be switched off and kept.
        return "delete" in self.opts.default_permissions and super().has_delete_permission(request, obj)

    def save_model(self, request: HttpRequest, obj: Any, form: ModelForm, change: bool) -> None:
        changes.save(obj, actor=request.user)

    def save_formset(self, request: HttpRequest, form: ModelForm, formset: Any, change: bool) -> None:
        for instance in formset.save(commit=False):
            changes.save(instance, actor=request.user)
        for instance in formset.deleted_objects:
            changes.delete(instance, actor=request.user)

    def delete_model(self, request: HttpRequest, obj: Model) -> None:
        changes.delete(obj, actor=request.user)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet) -> None:
        for instance in queryset:
            self.delete_model(request, instance)


class KeyHolderAdmin(AuditedAdmin):
    list_display = ["name", "key_prefix", "active", "created_at"]
    list_filter = ["active"]
    search_fields = ["name", "key_prefix"]

    def save_model(self, request: HttpRequest, obj: Any, form: ModelForm, change: bool) -> None:
        if change:
            super().save_model(request, obj, form, change)
        else:
            key = obj.issue_key(actor=request.user)
            messages.warning(request, f"Copy the key now; it is not shown again: {key}")


@admin.register(Entry)
class EntryAdmin(ReadOnly, admin.ModelAdmin):
    list_display = ["at", "subject", "sequence", "actor", "action", "summary"]
    search_fields = ["subject__exact", "action__exact", "actor__exact"]
    show_full_result_count = False
