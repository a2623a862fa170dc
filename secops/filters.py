import django_filters as filters
from django.db.models import Q, QuerySet

from audit.filters import Searchable, Sort
from secops.models import Alert
from secops.severity import Severity


class AlertFilter(Searchable):
    searched = ["title"]

    severity = filters.ChoiceFilter(
        method="at_least", label="At least", choices=[(level.name.lower(), level.label) for level in Severity]
    )
    source = filters.CharFilter("source__name", label="Source", max_length=100)
    sort = Sort(number="id", severity="severity", last_seen="last_at", status="status")

    class Meta:
        model = Alert
        fields = ["q", "status", "severity", "agent_verdict"]

    def matching(self, words: str) -> Q:
        number = words.removeprefix("#")
        by_number = Q(pk=int(number)) if number.isascii() and number.isdigit() else Q()
        return super().matching(words) | Q(entities__contains=[{"value": words}]) | by_number

    def at_least(self, alerts: QuerySet, name: str, level: str) -> QuerySet:
        return alerts.filter(severity__gte=Severity[level.upper()])
