from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import permission_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from audit.pages import chain_context, explaining, listing, submitted
from secops import forms, investigations, panels, remediation
from secops.demo_console import seed, world
from secops.filters import AlertFilter
from secops.models import Alert, Evidence

can_view = permission_required("secops.view_alert", raise_exception=True)
can_investigate = permission_required("secops.investigate_alert", raise_exception=True)
can_close = permission_required("secops.close_alert", raise_exception=True)
can_approve = permission_required("secops.approve_action", raise_exception=True)


@can_view
def desk(request: HttpRequest) -> HttpResponse:
    is_demo = bool(settings.ENV.demo_url)
    context = {"panels": panels.of_desk(), "is_demo": is_demo, "prompt": world.SUGGESTED_PROMPT if is_demo else ""}
    return render(request, "secops/desk.html", context)


@can_view
def alert_list(request: HttpRequest) -> HttpResponse:
    alerts = panels.listed(Alert.objects.order_by("-id"))
    return render(request, "secops/alerts.html", listing(request, AlertFilter, alerts))


@can_view
def alert_page(request: HttpRequest, pk: int) -> HttpResponse:
    alert = get_object_or_404(Alert, pk=pk)
    context = {"alert": alert, "panels": panels.of_alert(pk), "closing": forms.ClosingForm()}
    return render(request, "secops/alert.html", context | {"is_demo": bool(settings.ENV.demo_url)})


@can_view
def audit_trail(request: HttpRequest, pk: int) -> HttpResponse:
    alert = get_object_or_404(Alert, pk=pk)
    return render(request, "secops/audit.html", {"alert": alert, **chain_context(request, alert)})


@can_view
def evidence_page(request: HttpRequest, run_id: int, number: int) -> HttpResponse:
    return render(
        request, "secops/evidence.html", {"evidence": get_object_or_404(Evidence, run_id=run_id, number=number)}
    )


@can_view
def screenshot(request: HttpRequest, run_id: int, number: int) -> HttpResponse:
    evidence = get_object_or_404(Evidence, run_id=run_id, number=number, screenshot__isnull=False)
    return HttpResponse(
        evidence.screenshot, content_type="image/png", headers={"Cache-Control": "private, max-age=3600"}
    )


@can_view
def containments(request: HttpRequest) -> HttpResponse:
    return render(request, "secops/containments.html", {"panels": panels.of_containments()})


@require_POST
@can_investigate
def investigate(request: HttpRequest) -> HttpResponse:
    with explaining(request):
        run = investigations.start(submitted(forms.PromptForm, request)["prompt"], actor=request.user)
        return redirect("alert", run.input["alert_id"])
    return redirect("security")


@require_POST
@can_close
def close(request: HttpRequest, pk: int) -> HttpResponse:
    with explaining(request):
        investigations.close(
            get_object_or_404(Alert, pk=pk), actor=request.user, **submitted(forms.ClosingForm, request)
        )
    return redirect("alert", pk)


@require_POST
@can_approve
def undo(request: HttpRequest, pk: int) -> HttpResponse:
    action = get_object_or_404(remediation.actions_taken(), pk=pk)
    with explaining(request):
        remediation.request_undo(action, user=request.user, **submitted(forms.UndoForm, request))
        return HttpResponse(status=204)
    return HttpResponseClientRefresh()


@require_POST
@can_approve
def switch_remediation(request: HttpRequest, stopped: bool) -> HttpResponse:
    remediation.set_stopped(stopped, actor=request.user)
    return HttpResponse(status=204)


@require_POST
@can_investigate
def reset_demo(request: HttpRequest) -> HttpResponse:
    if not settings.ENV.demo_url:
        raise Http404
    seed.reset(actor=request.user)
    messages.success(request, "The console and its alerts are as they were at the start.")
    return redirect("security")
