"""The columns of each kind of sheet, and what one row does. An export can be imported again."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.forms.models import model_to_dict
from django.utils import timezone

from audit import changes, log
from audit.refusals import Refused
from shipments import gazetteer, journeys
from shipments.forms import ShipmentForm
from shipments.models import Lot, Product, Shipment, Warehouse
from shipments.sheets import values
from shipments.sheets.reading import Row, spelling

ENDS = ("origin", "destination")
Outcome = tuple[str, list[str]]


class Sheet:
    """Made anew for each file, because it remembers what it has looked up."""

    columns: list[str]
    read_only: list[str] = []
    """Exported, and passed over by an import."""
    also_spelt: dict[str, str]
    model: Any

    def names(self) -> dict[str, str]:
        known = {name: name for name in [*self.columns, *self.read_only]} | self.also_spelt
        return {spelling(heading): name for heading, name in known.items()}

    @cached_property
    def codes(self) -> dict[str, list[str]]:
        """Those that existed before the import, by their lower case."""
        known = defaultdict(list)
        for code in self.model.objects.values_list("code", flat=True):
            known[code.lower()].append(code)
        return known

    def stored(self, code: str) -> Any:
        alike = self.codes[code.lower()]
        if alike and code not in alike:
            raise ValidationError({"code": f"{alike[0]} exists, and differs only in letter case."})
        return self.model.objects.get(code=code) if alike else None

    def take(self, row: Row, *, actor: log.Actor) -> Outcome:
        raise NotImplementedError

    def rows(self, records: QuerySet) -> Iterator[list[Any]]:
        raise NotImplementedError


def _typed(fields: dict[str, forms.Field], row: Row) -> dict[str, Any]:
    typed, errors = {}, {}
    for name in row.keys() & fields.keys():
        try:
            typed[name] = values.for_field(fields[name], row[name], may_be_thousands=name == "handling_fee")
        except ValidationError as error:
            errors[name] = error
    if errors:
        raise ValidationError(errors)
    return typed


def _check(form: forms.BaseForm) -> None:
    if not form.is_valid():
        raise ValidationError(form.errors.as_data())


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
    model = Warehouse
    form = forms.modelform_factory(Warehouse, fields=columns)

    def take(self, row: Row, *, actor: log.Actor) -> Outcome:
        store = self.stored(row["code"]) or Warehouse()
        is_new, before = store.pk is None, model_to_dict(store)
        if row.get("active") == "":
            raise ValidationError({"active": "Write yes or no, or leave the whole column out."})
        given = {name: cell for name, cell in row.items() if cell or name != "handling_fee"}
        form = self.form(before | _typed(self.form.base_fields, given), instance=store)
        _check(form)
        if not (is_new or form.changed_data):
            return "unchanged", []
        changes.save(store, actor=actor)
        if is_new:
            band = f"{store.min_temp_c:g} to {store.max_temp_c:g} °C"
            hours = f"{store.opens_at:%H:%M} to {store.closes_at:%H:%M}" if store.opens_at is not None else "all hours"
            terms = (
                f"{store.capacity_units} units, fee {store.handling_fee:g}, {hours if store.active else 'out of use'}"
            )
            return "new", [f"{gazetteer.Place(store.name, store.lat, store.lng)}, {band}, {terms}"]
        return "changed", [f"{name}: {before[name]} → {getattr(store, name)}" for name in form.changed_data]

    def rows(self, records: QuerySet) -> Iterator[list[Any]]:
        return map(list, records.values_list(*self.columns).iterator())


class ShipmentRowForm(ShipmentForm):
    lot = forms.ModelChoiceField(Lot.objects.all(), to_field_name="code", required=False)
    departed = forms.DateTimeField(required=False)


class Shipments(Sheet):
    """Only adds: a shipment that exists changes through its own page."""

    columns = [
        "code", "product", "lot", "units", *(f"{end}{part}" for end in ENDS for part in ("", "_lat", "_lng")),
        "devices", "ask_first", "driver_contact", "departed",
    ]  # fmt: skip
    model = Shipment
    read_only = ["journey", "condition", "minutes_above", "minutes_below", "minutes_unknown", "mkt_c"]
    also_spelt = {
        "from": "origin", "origin name": "origin", "to": "destination", "destination name": "destination",
        "device": "devices", "departed at": "departed", "departure": "departed",
        **{f"{end} latitude": f"{end}_lat" for end in ENDS}, **{f"{end} longitude": f"{end}_lng" for end in ENDS},
    }  # fmt: skip
    fields = ShipmentRowForm.base_fields | {
        name: forms.FloatField() for name in columns if name[-4:] in ("_lat", "_lng")
    }

    def __init__(self) -> None:
        self.find_place, self.find_product = cache(gazetteer.find), cache(_product)

    def take(self, row: Row, *, actor: log.Actor) -> Outcome:
        data = _typed(self.fields, row) | {"product": self.find_product(row.get("product", ""))}
        for end in ENDS:
            if any(data.get(f"{end}_{part}") for part in ("lat", "lng")):
                lat, lng = (_degrees(data, f"{end}_{part}") for part in ("lat", "lng"))
                data[end] = str(gazetteer.Place(data.get(end, ""), lat, lng))
            elif data.get(end):
                with suppress(ValidationError):  # The form will say the same, by its column.
                    data[end] = str(self.find_place(data[end]))
        stored = self.stored(row["code"])
        form = ShipmentRowForm(data, instance=stored)
        before = stored and self._plan(stored)
        _check(form)
        shipment, serials = form.instance, form.cleaned_data["devices"]
        if stored:
            departed = form.cleaned_data["departed"]
            if (
                self._plan(shipment) != before
                or ("devices" in row and set(serials) != set(stored.serials))
                or any(name in row and name in form.changed_data for name in ("ask_first", "driver_contact"))
                or (departed and not (stored.departed_at and abs(departed - stored.departed_at).total_seconds() < 60))
            ):
                raise Refused(f"{stored} exists with other values. Change it on its own page.")
            return "unchanged", []
        shipment = journeys.plan(shipment, serials=serials, departed_at=form.cleaned_data["departed"], actor=actor)
        left = (
            f"left {timezone.localtime(shipment.departed_at):%d %b %Y %H:%M %Z}" if shipment.departed_at else "planned"
        )
        trip = f"{form.cleaned_data['origin']} to {form.cleaned_data['destination']}"
        return "new", [f"{shipment.units} units of {shipment.product}, {trip}, {left}"]

    def _plan(self, shipment: Shipment) -> list[Any]:
        places = [getattr(shipment, f"{end}_place").values() for end in ENDS]
        where = [round(each, 6) if isinstance(each, float) else each for place in places for each in place]
        return [shipment.code, shipment.product.slug, shipment.lot and shipment.lot.code, shipment.units, *where]

    def rows(self, records: QuerySet) -> Iterator[list[Any]]:
        for each in records.select_related("product", "lot").prefetch_related("assignments__device").iterator(1000):
            totals = [getattr(each.totals, name) for name in self.read_only[2:]]
            instructions = [each.ask_first, each.driver_contact]
            yield [
                *self._plan(each),
                " ".join(each.serials),
                *instructions,
                each.departed_at,
                each.journey,
                each.condition,
                *totals,
            ]


def _product(name: str) -> Any:
    found = Product.objects.filter(Q(slug__iexact=name) | Q(name__iexact=name))[:2]
    if len(found) != 1:
        raise ValidationError({"product": f"“{name}” is not the name or slug of exactly one product."})
    return found[0].pk


def _degrees(data: dict[str, Any], column: str) -> float:
    try:
        return float(forms.FloatField().clean(data.get(column)))
    except ValidationError as error:
        raise ValidationError({column: error}) from None
