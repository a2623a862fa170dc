import base64
from collections import Counter
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.options import IncorrectLookupParameters
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import path, re_path

from audit import exports
from shipments.loggers.log import Unreadable
from shipments.sheets import importing
from shipments.sheets.sheet import Sheet

MOST_BYTES = 3_000_000  # It travels back with the confirmation, a third larger.
LINES_SHOWN = 200


class SheetForm(forms.Form):
    file = forms.FileField(required=False)
    previewed = forms.CharField(required=False, widget=forms.HiddenInput)

    def clean(self) -> dict[str, Any]:
        file = self.cleaned_data.get("file")
        try:
            content = file.read() if file else base64.b64decode(self.cleaned_data.get("previewed", ""))
        except ValueError:
            content = b""
        if not 0 < len(content) <= MOST_BYTES:
            raise forms.ValidationError(f"Choose a file that is not empty and at most {MOST_BYTES // 10**6} MB.")
        return {"content": content, "commit": not file}


class SheetAdmin(admin.ModelAdmin):
    """Adds import, and export of the list as it is filtered."""

    sheet: type[Sheet]
    change_list_template = "admin/with_sheets.html"

    def get_urls(self) -> list[Any]:
        prefix, guarded = f"{self.opts.app_label}_{self.opts.model_name}", self.admin_site.admin_view
        return [
            path("import/", guarded(self.import_view), name=f"{prefix}_import"),
            re_path(r"^export\.(?P<kind>csv|xlsx)$", guarded(self.export_view), name=f"{prefix}_export"),
            *super().get_urls(),
        ]

    def import_view(self, request: HttpRequest) -> HttpResponse:
        if not request.user.has_perms([f"shipments.{verb}_{self.opts.model_name}" for verb in ("add", "change")]):
            raise PermissionDenied
        form = SheetForm(request.POST or None, request.FILES or None)
        context = self.admin_site.each_context(request) | {"opts": self.opts, "sheet": self.sheet, "form": form}
        if form.is_valid():
            try:
                result = importing.run(self.sheet(), **form.cleaned_data, actor=request.user)
            except Unreadable as error:
                form.add_error(None, str(error))
            else:
                counts = ", ".join(
                    f"{n:,} {name}" for name, n in Counter(line.outcome for line in result.lines).items()
                )
                if form.cleaned_data["commit"] and not result.errors:
                    messages.success(request, f"Imported: {counts}.")
                    return redirect(f"admin:shipments_{self.opts.model_name}_changelist")
                lines = result.errors or sorted(result.lines, key=lambda line: line.outcome == "unchanged")
                context |= {
                    "result": result,
                    "counts": counts,
                    "lines": lines[:LINES_SHOWN],
                    "more": lines[LINES_SHOWN:],
                }
                context["content"] = base64.b64encode(form.cleaned_data["content"]).decode()
        return render(request, "admin/import.html", context | {"title": f"Import {self.opts.verbose_name_plural}"})

    def export_view(self, request: HttpRequest, kind: str) -> HttpResponseBase:
        if not self.has_view_permission(request):
            raise PermissionDenied
        try:
            records = self.get_changelist_instance(request).get_queryset(request)
        except IncorrectLookupParameters:
            return redirect(f"admin:shipments_{self.opts.model_name}_changelist")
        fields = [*self.sheet.columns, *self.sheet.read_only]
        return exports.download(str(self.opts.verbose_name_plural), kind, fields, self.sheet().rows(records))
