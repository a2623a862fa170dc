from django import forms
from django.db.models import Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from agents import approvals, statistics, usage, workflows
from agents.filters import RunFilter
from agents.models import Approval, Run, Step
from audit import visibility
from audit.pages import explaining, listing, submitted


class DecisionForm(forms.Form):
    decision = forms.ChoiceField(choices={"approve": "Approve", "reject": "Reject"})
    digest = forms.CharField()
    reason = forms.CharField(max_length=2000, required=False)


def run_list(request: HttpRequest) -> HttpResponse:
    kinds = workflows.kinds_visible_to(request.user)
    steps = Prefetch("steps", Step.objects.defer("inputs", "output", "raw_output", "reasoning"))
    context = listing(request, RunFilter, Run.objects.filter(kind__in=kinds).prefetch_related(steps).order_by("-id"))
    records = visibility.records_named([run.subject for run in context["page"]])
    days = next((each for each in statistics.PERIOD_DAYS if str(each) == request.GET.get("days")), 7)
    context |= {
        "rows": [(run, records[run.subject], usage.of_run(run)) for run in context["page"]],
        "statistics": [statistics.of_kind(kind, days=days) for kind in kinds],
        "days": days,
        "periods": statistics.PERIOD_DAYS,
    }
    return render(request, "agents/runs.html", context)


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
    approvals.check_may_decide(approval, request.user)
    with explaining(request):
        values = submitted(DecisionForm, request)
        approvals.decide(approval, approve=values.pop("decision") == "approve", user=request.user, **values)
        return HttpResponse(status=204)  # The page hears of the change over its socket.
    return HttpResponseClientRefresh()
