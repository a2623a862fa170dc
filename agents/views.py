from django import forms
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from agents import approvals, workflows
from agents.models import Approval, Run
from audit.pages import explaining, submitted


class DecisionForm(forms.Form):
    decision = forms.ChoiceField(choices={"approve": "Approve", "reject": "Reject"})
    digest = forms.CharField()
    reason = forms.CharField(max_length=2000, required=False)


def run_record(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=run_id, kind__in=workflows.kinds_visible_to(request.user))
    return render(
        request,
        "agents/run.html",
        {"run": run, "about": workflows.subject_of(run), "explanation": workflows.get(run.kind).explain(run)},
    )


@require_POST
def decide(request: HttpRequest, pk: int) -> HttpResponse:
    approval = get_object_or_404(Approval, pk=pk, run__kind__in=workflows.kinds_visible_to(request.user))
    if not request.user.has_perm(workflows.get(approval.run.kind).decide_permission):
        raise PermissionDenied
    with explaining(request):
        values = submitted(DecisionForm, request)
        approvals.decide(approval, approve=values.pop("decision") == "approve", user=request.user, **values)
        return HttpResponse(status=204)  # The page hears of the change over its socket.
    return HttpResponseClientRefresh()
