from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.utils import timezone

from audit import log
from audit.refusals import Refused
from shipments import gazetteer, journeys, planning
from shipments.forms import ShipmentForm
from shipments.models import Device, Lot, Product, Shipment
from shipments.sheets.reading import Row
from shipments.sheets.sheet import Outcome, Sheet, Step, typed

ENDS = ("origin", "destination")


class ShipmentRowForm(ShipmentForm):
    lot = forms.ModelChoiceField(Lot.objects.all(), to_field_name="code", required=False)
    departed = forms.DateTimeField(required=False)

    class Meta(ShipmentForm.Meta):
        fields = [name for name in ShipmentForm.Meta.fields if name != "product"]

    def validate_unique(self) -> None:
        """The sheet has looked up all its codes at once."""


class Shipments(Sheet):
    """Only adds: a shipment that exists changes through its own page."""

    columns = [
        "code", "product", "lot", "units", *(f"{end}{part}" for end in ENDS for part in ("", "_lat", "_lng")),
        "devices", "ask_first", "driver_contact", "departed",
    ]  # fmt: skip
    records = Shipment.objects.select_related("product", "lot").prefetch_related("assignments__device")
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
        super().__init__()
        self.find_place, self.find_product = cache(gazetteer.find), cache(_product)
        self.find_profile = cache(Product.profile)
        self._simulators = set(Device.objects.filter(simulated=True).values_list("serial", flat=True))
        self._taken: list[planning.Plan] = []

    def take(self, row: Row) -> Outcome:
        data, product = typed(self.fields, row), self.find_product(row.get("product", ""))
        for end in ENDS:
            if any(data.get(f"{end}_{part}") for part in ("lat", "lng")):
                lat, lng = (_degrees(data, f"{end}_{part}") for part in ("lat", "lng"))
                data[end] = str(gazetteer.Place(data.get(end, ""), lat, lng))
            elif data.get(end):
                with suppress(ValidationError):  # The form will say the same, by its column.
                    data[end] = str(self.find_place(data[end]))
        stored = self.stored(row["code"])
        before, shipment = stored and self._plan(stored), stored or Shipment()
        shipment.product = product
        form = ShipmentRowForm(data, instance=shipment)
        if not form.is_valid():
            raise ValidationError(form.errors.as_data())
        serials, departed = form.cleaned_data["devices"], form.cleaned_data["departed"]
        if stored:
            if (
                self._plan(shipment) != before
                or ("devices" in row and set(serials) != set(stored.serials))
                or any(name in row and name in form.changed_data for name in ("ask_first", "driver_contact"))
                or (departed and not (stored.departed_at and abs(departed - stored.departed_at).total_seconds() < 60))
            ):
                raise Refused(f"{stored} exists with other values. Change it on its own page.")
            return "unchanged", []
        self._take_new(planning.Plan(shipment, serials, departed_at=departed))
        left = f"left {timezone.localtime(departed):%d %b %Y %H:%M %Z}" if departed else "planned"
        trip = f"{form.cleaned_data['origin']} to {form.cleaned_data['destination']}"
        return "new", [f"{shipment.units} units of {shipment.product}, {trip}, {left}"]

    def _take_new(self, plan: planning.Plan) -> None:
        shipment = plan.shipment
        shipment.profile = self.find_profile(shipment.product, shipment.lot)
        shipment.clean_fields(exclude=["product", "lot"])
        journeys.checked_time(shipment, plan.departed_at, "departed")
        if simulated := self._simulators.intersection(plan.serials):
            raise ValidationError({"devices": f"{min(simulated)} is a simulated device."})
        self._taken.append(plan)

    def save(self, *, actor: log.Actor) -> Iterable[Step]:
        planning.save_plans(self._taken, simulated=False, actor=actor)
        return [
            (each.shipment.code, partial(journeys.depart, each.shipment, at=each.departed_at, actor=actor))
            for each in self._taken
            if each.departed_at
        ]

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


def _product(name: str) -> Product:
    found = Product.objects.filter(Q(slug__iexact=name) | Q(name__iexact=name))[:2]
    if len(found) != 1:
        raise ValidationError({"product": f"“{name}” is not the name or slug of exactly one product."})
    return found[0]


def _degrees(data: dict[str, Any], column: str) -> float:
    try:
        return float(forms.FloatField().clean(data.get(column)))
    except ValidationError as error:
        raise ValidationError({column: error}) from None
