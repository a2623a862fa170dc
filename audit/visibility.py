"""Which entries someone may read, and what they are about."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

from django.apps import apps
from django.db.models import Model, QuerySet

from audit.models import KIND, Entry


@cache
def _models_by_kind() -> dict[str, list[type[Model]]]:
    found = defaultdict(list)
    for model in apps.get_models():
        found[str(model._meta.model_name)].append(model)
    return dict(found)


def entries_for(user: Any) -> QuerySet[Entry]:
    """Whoever may see a record may see its chain."""
    if user.has_perm("audit.view_entry"):
        return Entry.objects.all()
    kinds = [
        kind
        for kind, models in _models_by_kind().items()
        if all(user.has_perm(f"{model._meta.app_label}.view_{kind}") for model in models)
    ]
    return Entry.objects.alias(kind=KIND).filter(kind__in=kinds)


def records_named(subjects: Sequence[str]) -> dict[str, Any]:
    """The subjects that have a page of their own, in one query for each kind."""
    ids = defaultdict(set)
    for subject in subjects:
        kind, _, pk = subject.partition(":")
        ids[kind].add(pk)
    return {
        f"{kind}:{pk}": record
        for kind, pks in ids.items()
        for model in _models_by_kind().get(kind, ())
        if hasattr(model, "get_absolute_url")
        for pk, record in model._default_manager.in_bulk(pks).items()
    }
