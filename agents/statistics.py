"""How the agents have been doing, for each kind of run."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Avg, Count, F, Sum
from django.utils import timezone

from agents.models import FAILED_CALL, MODEL_CALL, OVERRULED_CALL, Run, RunStatus, Step

PERIOD_DAYS = {1: "24 hours", 7: "7 days", 30: "30 days"}


@dataclass(frozen=True)
class Statistics:
    kind: str
    runs: int
    failed_runs: int
    decisions: dict[str, int]
    mean_seconds: float | None
    """From start to end, of the runs that waited for nobody."""
    model_calls: int
    overruled_calls: int
    failed_calls: int
    tokens_in: int
    tokens_out: int
    cost_usd: float
    model_seconds: float


def of_kind(kind: str, *, days: int) -> Statistics:
    since = timezone.now() - timedelta(days=days)
    runs = Run.objects.filter(kind=kind, created_at__gte=since)
    outcomes = list(runs.values_list("status", "decision").annotate(count=Count("pk")).order_by("-count"))
    took = runs.filter(approvals=None).aggregate(mean=Avg(F("ended_at") - F("created_at")))["mean"]
    calls = Step.objects.filter(MODEL_CALL, created_at__gte=since, run__kind=kind).aggregate(
        model_calls=Count("pk"),
        overruled_calls=Count("pk", filter=OVERRULED_CALL),
        failed_calls=Count("pk", filter=FAILED_CALL),
        model_seconds=Sum("duration_ms", default=0) / 1000.0,
        **{name: Sum(name, default=0) for name in ("tokens_in", "tokens_out", "cost_usd")},
    )
    return Statistics(
        kind=kind,
        runs=sum(count for _, _, count in outcomes),
        failed_runs=sum(count for status, _, count in outcomes if status == RunStatus.FAILED),
        decisions={decision: count for _, decision, count in outcomes if decision},
        mean_seconds=None if took is None else took.total_seconds(),
        **calls,
    )
