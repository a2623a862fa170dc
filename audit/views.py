from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render

from audit import exports, visibility
from audit.filters import EntryFilter
from audit.pages import listing


def entries(request: HttpRequest) -> HttpResponse:
    context = listing(request, EntryFilter, visibility.entries_for(request.user).order_by("-id"))
    records = visibility.records_named([entry.subject for entry in context["page"]])
    for entry in context["page"]:
        entry.about = records.get(entry.subject)
    return render(request, "audit/entries.html", context)


def export(request: HttpRequest) -> HttpResponseBase:
    search = EntryFilter(request.GET, visibility.entries_for(request.user))
    if not search.is_valid():
        return entries(request)  # Which says what is wrong.
    return exports.download("audit", "csv", exports.ENTRY_FIELDS, exports.entry_rows(search.qs))
