from collections.abc import Iterable, Iterator
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.forms.models import model_to_dict

from audit import changes, log
from audit.refusals import Refused
from shipments import gazetteer, incidents
from shipments.models import Warehouse
from shipments.sheets.reading import Row
from shipments.sheets.sheet import Outcome, Sheet, Step, typed


class Stores(Sheet):
    """A known code changes that store, in the columns that the file has."""

    columns = [
        "code", "name", "lat", "lng", "min_temp_c", "max_temp_c", "capacity_units", "handling_fee",
        "opens_at", "closes_at", "time_zone", "contact", "active", "notes",
    ]  # fmt: skip
    also_spelt = {
        "latitude": "lat", "longitude": "lng", "lon": "lng", "long": "lng", "lowest (°C)": "min_temp_c",
        "highest (°C)": "max_temp_c", "min temp": "min_temp_c", "max temp": "max_temp_c", "capacity": "capacity_units",
    }  # fmt: skip
    records = Warehouse.objects.all()
    # Not a ModelForm, which would ask the database about every row.
    form: Any = type("StoreRowForm", (forms.Form,), forms.fields_for_model(Warehouse, fields=columns))

    def __init__(self) -> None:
        super().__init__()
        self._taken: list[Warehouse] = []
        self._as_read: dict[int, dict[str, Any]] = {}
        self._known_valid: set[tuple[Any, ...]] = set()

    def take(self, row: Row) -> Outcome:
        store = self.stored(row["code"]) or Warehouse()
        is_new, before = store.pk is None, model_to_dict(store)
        if row.get("active") == "":
            raise ValidationError({"active": "Write yes or no, or leave the whole column out."})
        given = {name: cell for name, cell in row.items() if cell or name != "handling_fee"}
        form = self.form(before | typed(self.form.base_fields, given), initial=before)
        self._fill(store, form)
        if not (is_new or form.changed_data):
            return "unchanged", []
        if not is_new:
            self._as_read[store.pk] = before
        self._taken.append(store)
        if is_new:
            band = f"{store.min_temp_c:g} to {store.max_temp_c:g} °C"
            hours = f"{store.opens_at:%H:%M} to {store.closes_at:%H:%M}" if store.opens_at is not None else "all hours"
            terms = (
                f"{store.capacity_units} units, fee {store.handling_fee:g}, {hours if store.active else 'out of use'}"
            )
            return "new", [f"{gazetteer.Place(store.name, store.lat, store.lng)}, {band}, {terms}"]
        return "changed", [f"{name}: {before[name]} → {getattr(store, name)}" for name in form.changed_data]

    def _fill(self, store: Warehouse, form: forms.Form) -> None:
        """Raises with all that is wrong in the row."""
        errors = form.errors.as_data()
        for name, value in form.cleaned_data.items():
            setattr(store, name, value)
        try:
            store.full_clean(exclude=errors, validate_unique=False, validate_constraints=False)
        except ValidationError as error:
            errors = error.update_error_dict(errors)
        # Each constraint costs a query, and most stores share their band and hours.
        terms = (store.min_temp_c, store.max_temp_c, store.opens_at, store.closes_at, store.time_zone)
        if terms not in self._known_valid:
            try:
                store.validate_constraints(exclude=errors)
            except ValidationError as error:
                errors = error.update_error_dict(errors)
        if errors:
            raise ValidationError(errors)
        self._known_valid.add(terms)

    def save(self, *, actor: log.Actor) -> Iterable[Step]:
        locked = self.records.select_for_update(no_key=True).order_by("pk").in_bulk(self._as_read)
        if {pk: model_to_dict(store) for pk, store in locked.items()} != self._as_read:
            raise Refused("A store was changed.")
        if self._taken:
            changes.save_valid(self._taken, stored=locked, fields=self.columns, actor=actor)
            transaction.on_commit(incidents.retry_stranded, robust=True)
        return []

    def rows(self, records: QuerySet) -> Iterator[list[Any]]:
        return map(list, records.values_list(*self.columns).iterator())
