from django.contrib import admin

from agents.models import Action, Approval, Run, Step
from audit.admin import ReadOnly


class StepInline(ReadOnly, admin.TabularInline):
    model = Step
    fields = ["node", "source", "reasoning", "fallback_reason", "tokens_in", "tokens_out", "duration_ms"]


@admin.register(Run)
class RunAdmin(ReadOnly, admin.ModelAdmin):
    list_display = ["id", "kind", "subject", "status", "decision", "attempts", "created_at"]
    list_filter = ["status"]
    search_fields = ["subject__exact"]
    ordering = ["-id"]
    inlines = [StepInline]


@admin.register(Approval)
class ApprovalAdmin(ReadOnly, admin.ModelAdmin):
    list_display = ["id", "action", "target", "system", "status", "decided_by", "expires_at"]
    list_filter = ["status"]
    search_fields = ["target"]
    ordering = ["-id"]


@admin.register(Action)
class ActionAdmin(ReadOnly, admin.ModelAdmin):
    list_display = ["id", "approval", "status", "detail", "created_at"]
    list_filter = ["status"]
    ordering = ["-id"]
