"""GET /metrics, for Prometheus. Counts of requests are this process's own; the rest come from the database."""

from collections.abc import Iterator

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db.models import Count, Max, Sum
from django.db.models.functions import Coalesce
from django.http import Http404, HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from agents import workflows
from agents.models import MODEL_CALL, WORKABLE, Run, Step
from sentinel_site import health
from sentinel_site.notifications.models import Message, MessageStatus, Notice
from shipments import dashboard


class Stored(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _runs()
        yield from _model_use()
        loads = GaugeMetricFamily("sentinel_loads", "The home page's counts.", labels=["state"])
        for state, count in dashboard.counts().items():
            loads.add_metric([state], count)
        parts = GaugeMetricFamily("sentinel_part_up", "What /health/ checks.", labels=["part"])
        for part, works in health.check_parts().items():
            parts.add_metric([part], works)
        yield from (loads, parts)
        yield GaugeMetricFamily("sentinel_unacknowledged_alarms", "Ringing now.", Notice.objects.ringing().count())
        unsent = Message.objects.filter(status=MessageStatus.PENDING).count()
        yield GaugeMetricFamily("sentinel_unsent_messages", "Notifications that wait to be sent.", unsent)


def _runs() -> Iterator[Metric]:
    runs = GaugeMetricFamily("sentinel_runs", "Agent runs.", labels=["kind", "status"])
    for kind, status, count in Run.objects.values_list("kind", "status").annotate(Count("pk")).order_by():
        runs.add_metric([kind, status], count)
    age = GaugeMetricFamily(
        "sentinel_queue_age_seconds", "How long the oldest unfinished run has been ready.", labels=["queue"]
    )
    for queue in sorted({each.queue for each in workflows.every()}):
        ready = Run.objects.filter(status__in=WORKABLE, queue=queue).annotate(
            since=Coalesce(Max("approvals__decided_at"), "created_at")
        )
        since = ready.order_by("since").values_list("since", flat=True).first()
        age.add_metric([queue], (timezone.now() - since).total_seconds() if since else 0)
    yield from (runs, age)


def _model_use() -> Iterator[Metric]:
    cost = CounterMetricFamily("sentinel_model_cost_usd", "At the prices in the settings.", labels=["model"])
    tokens = CounterMetricFamily("sentinel_model_tokens", "Tokens used.", labels=["model", "direction"])
    by_model = Step.objects.filter(MODEL_CALL).values_list("model").order_by()
    for model, usd, sent, received in by_model.annotate(Sum("cost_usd"), Sum("tokens_in"), Sum("tokens_out")):
        cost.add_metric([model], usd)
        tokens.add_metric([model, "in"], sent)
        tokens.add_metric([model, "out"], received)
    yield from (cost, tokens)


@login_not_required
def metrics(request: HttpRequest) -> HttpResponse:
    token = settings.ENV.metrics_token
    if not (token and constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {token}")):
        raise Http404
    return HttpResponse(generate_latest() + generate_latest(Stored()), content_type=CONTENT_TYPE_LATEST)
