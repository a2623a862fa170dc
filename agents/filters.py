import django_filters as filters
from django.db.models import Exists, OuterRef, QuerySet

from agents import workflows
from agents.models import FAILED_CALL, OVERRULED_CALL, Action, Approval, Run, Step
from audit.filters import Searchable, Sort

CALLS = {"overruled": OVERRULED_CALL, "failed": FAILED_CALL}


class RunFilter(Searchable):
    searched = ["summary", "started_by"]

    kind = filters.ChoiceFilter(choices=lambda: [(each.kind, each.kind.capitalize()) for each in workflows.every()])
    model_call = filters.ChoiceFilter(
        method="with_call", label="Model call", choices=[(name, name.capitalize()) for name in CALLS]
    )
    sort = Sort(started="id", kind="kind", status="status", decision="decision")

    class Meta:
        model = Run
        fields = ["q", "kind", "status"]

    def with_call(self, runs: QuerySet, name: str, outcome: str) -> QuerySet:
        return runs.filter(Exists(Step.objects.filter(CALLS[outcome], run=OuterRef("pk"))))


class ApprovalFilter(filters.FilterSet):
    run = filters.NumberFilter("run_id")

    class Meta:
        model = Approval
        fields = ["status"]


class ActionFilter(filters.FilterSet):
    run = filters.NumberFilter("approval__run_id")

    class Meta:
        model = Action
        fields = ["status"]
