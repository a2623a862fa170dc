"""The mock SOC console: pages and a JSON API, with one credential that reads and one that writes."""

import hashlib
import os
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied
from django.db.models import F
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.utils.crypto import constant_time_compare
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from secops.models import Alert, ConsoleRecord

View = Callable[..., HttpResponse]


def console_view(view: View) -> View:
    @wraps(view)
    def guarded(request: HttpRequest, **route: Any) -> HttpResponse:
        if not settings.ENV.demo_url:
            raise Http404
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        may_write = constant_time_compare(hashlib.sha256(token.encode()).hexdigest(), settings.ENV.demo_write_digest)
        may_read = bool(token) and constant_time_compare(token, os.environ.get("SENTINEL_READ_DEMO", ""))
        if not (may_write or (request.method == "GET" and (may_read or request.user.has_perm("secops.view_alert")))):
            raise PermissionDenied
        return view(request, **route)

    return csrf_exempt(login_not_required(guarded))


@console_view
def home(request: HttpRequest) -> HttpResponse:
    alerts = Alert.objects.filter(source__is_demo=True).reverse()
    return render(request, "secops/demo_console/home.html", {"records": ConsoleRecord.objects.all(), "alerts": alerts})


@console_view
def style(request: HttpRequest) -> HttpResponse:
    return render(request, "secops/demo_console/style.css", content_type="text/css")


@console_view
def record_page(request: HttpRequest, kind: str, name: str) -> HttpResponse:
    return render(request, "secops/demo_console/record.html", {"record": _described(kind, name)})


@console_view
def record_json(request: HttpRequest, kind: str, name: str) -> HttpResponse:
    return JsonResponse(_described(kind, name))


@console_view
@require_http_methods(["PUT", "DELETE"])
def containment(request: HttpRequest, kind: str, name: str, tag: str) -> HttpResponse:
    record = ConsoleRecord.objects.filter(pk=get_object_or_404(ConsoleRecord, kind=kind, name=name).pk)
    record.update(writes=F("writes") + 1)
    if request.method == "DELETE":
        record.filter(contained_by=tag).update(contained_by="")
    elif not record.filter(contained_by="").update(contained_by=tag):
        return JsonResponse({"detail": "Already contained."}, status=409)
    return JsonResponse(_described(kind, name))


def _described(kind: str, name: str) -> dict[str, Any]:
    found: Any = (
        ConsoleRecord.objects.filter(kind=kind, name=name).values("facts", "logs", "contained_by", "writes").first()
    )
    return {"kind": kind, "name": name, "known": found is not None, **(found or {})}
