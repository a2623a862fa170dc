from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from agents import workflows
from agents.models import Run


def run_record(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=run_id, kind__in=workflows.kinds_visible_to(request.user))
    return render(
        request,
        "agents/run.html",
        {"run": run, "about": workflows.subject_of(run), "explanation": workflows.get(run.kind).explain(run)},
    )
