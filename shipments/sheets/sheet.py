"""What every kind of sheet has. An export can be imported again."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.db.models.functions import Lower

from audit import log
from shipments.sheets import values
from shipments.sheets.reading import Row, spelling

Outcome = tuple[str, list[str]]
Step = tuple[str, Callable[[], object]]


class Sheet:
    """Made anew for each file, because it remembers what it has looked up."""

    columns: list[str]
    read_only: list[str] = []
    """Exported, and passed over by an import."""
    also_spelt: dict[str, str]
    records: QuerySet

    def __init__(self) -> None:
        self._alike: dict[str, dict[str, Any]] = defaultdict(dict)

    def names(self) -> dict[str, str]:
        known = {name: name for name in [*self.columns, *self.read_only]} | self.also_spelt
        return {spelling(heading): name for heading, name in known.items()}

    def load_stored(self, codes: Collection[str]) -> None:
        for record in self.records.alias(lower=Lower("code")).filter(lower__in=[code.lower() for code in codes]):
            self._alike[record.code.lower()][record.code] = record

    def stored(self, code: str) -> Any:
        alike = self._alike[code.lower()]
        if alike and code not in alike:
            raise ValidationError({"code": f"{min(alike)} exists, and differs only in letter case."})
        return alike.get(code)

    def take(self, row: Row) -> Outcome:
        """Check a row, and keep it for `save`."""
        raise NotImplementedError

    def save(self, *, actor: log.Actor) -> Iterable[Step]:
        """Save all that was taken. Returns what remains to be done row by row, each with its code."""
        raise NotImplementedError

    def rows(self, records: QuerySet) -> Iterator[list[Any]]:
        raise NotImplementedError


def typed(fields: dict[str, forms.Field], row: Row) -> dict[str, Any]:
    data, errors = {}, {}
    for name in row.keys() & fields.keys():
        try:
            data[name] = values.for_field(fields[name], row[name], may_be_thousands=name == "handling_fee")
        except ValidationError as error:
            errors[name] = error
    if errors:
        raise ValidationError(errors)
    return data
