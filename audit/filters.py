"""Search, filters and sorting, which a list's page and its API route share."""

from datetime import UTC, datetime
from typing import Any

import django_filters as filters
from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import BooleanField, F, Q, QuerySet
from django.db.models.lookups import Exact
from django_filters.widgets import BooleanWidget

from audit.models import KIND, Entry


class Moment(filters.DateTimeFilter):
    def __init__(self, field_name: str, **options: Any) -> None:
        bounds = [
            MinValueValidator(datetime(1900, 1, 1, tzinfo=UTC)),
            MaxValueValidator(datetime(9000, 1, 1, tzinfo=UTC)),
        ]
        widget = forms.DateTimeInput({"type": "datetime-local"})
        super().__init__(field_name, widget=widget, validators=bounds, **options)

    def filter(self, qs: QuerySet, value: Any) -> QuerySet:
        return super().filter(qs, value and value.astimezone(UTC))  # PostgreSQL takes no offset over 16 hours.


class Sort(filters.OrderingFilter):
    """Empty values come last, and ties keep one order, so that paging neither repeats nor skips a row."""

    def __init__(self, **fields: str) -> None:
        super().__init__(
            fields={column: name for name, column in fields.items()}, label="Sort by", empty_label="Usual order"
        )

    def filter(self, qs: QuerySet, value: Any) -> QuerySet:
        columns = [self.get_ordering_value(each) for each in value or () if each]
        order = [_ordering(qs, each.lstrip("-"), descending=each.startswith("-")) for each in columns]
        return qs.order_by(*order, "-pk") if order else qs


def _ordering(rows: QuerySet, column: str, *, descending: bool) -> Any:
    # NULLS LAST only where there can be one: it keeps a descending sort from using an index.
    is_required = any(field.name == column and not field.null for field in rows.model._meta.fields)
    return F(column).desc(nulls_last=None if is_required else True) if descending else F(column).asc()


class YesNoAny(BooleanWidget):
    def __init__(self) -> None:
        super().__init__()
        self.choices = [("", "Any"), ("true", "Yes"), ("false", "No")]


class Searchable(filters.FilterSet):
    q = filters.CharFilter(method="search", label="Search", max_length=255)
    searched: list[str]

    FILTER_DEFAULTS = filters.FilterSet.FILTER_DEFAULTS | {
        BooleanField: {"filter_class": filters.BooleanFilter, "extra": lambda field: {"widget": YesNoAny}}
    }

    def search(self, rows: QuerySet, name: str, words: str) -> QuerySet:
        return rows.filter(self.matching(words))

    def matching(self, words: str) -> Q:
        return Q(*((f"{column}__icontains", words) for column in self.searched), _connector=Q.OR)


class ChainFilter(Searchable):
    searched = ["summary"]

    action = filters.CharFilter(lookup_expr="startswith", label="Event", max_length=60)
    actor = filters.CharFilter(label="By", max_length=200)
    since = Moment("at", lookup_expr="gte", label="From")
    until = Moment("at", lookup_expr="lt", label="Before")
    sort = Sort(recorded="id")

    class Meta:
        model = Entry
        fields: list[str] = []


class EntryFilter(ChainFilter):
    kind = filters.CharFilter(
        method="of_kind",
        label="About",
        max_length=50,
        widget=forms.TextInput({"placeholder": "shipment, alert, user…"}),
    )
    subject = filters.CharFilter(max_length=120, widget=forms.HiddenInput, help_text="One chain, such as shipment:12.")

    def of_kind(self, rows: QuerySet, name: str, kind: str) -> QuerySet:
        return rows.filter(Exact(KIND, kind))
