from typing import Any

from django import forms
from django.urls import reverse_lazy

from shipments import gazetteer
from shipments.models import Hazard, LoggerFile, Meaning, Shipment, Speed, Warehouse
from shipments.models.fields import validate_code
from shipments.simulator.scenarios import SCENARIOS

MOST_DEVICES = 50
ASK_FIRST = [("unknown", "As the product says"), ("false", "Divert by itself"), ("true", "Ask a dispatcher first")]


class PlaceField(forms.CharField):
    def __init__(self, **options: Any) -> None:
        lookup = {"hx-get": reverse_lazy("places"), "hx-trigger": "input changed delay:150ms", "hx-target": "#places"}
        attributes = {"list": "places", "autocomplete": "off", "placeholder": "A name, or Name (18.52, 73.86)"}
        super().__init__(
            max_length=140, widget=forms.TextInput(attributes | lookup | {"hx-swap": "innerHTML"}), **options
        )

    def clean(self, value: Any) -> gazetteer.Place:
        return gazetteer.find(super().clean(value))


class LaidOutForm(forms.ModelForm):
    layout: list[list[str]]

    def rows(self) -> list[list[forms.BoundField]]:
        return [[self[name] for name in row] for row in self.layout]


class InstructionsForm(LaidOutForm):
    layout = [["ask_first", "driver_contact"]]

    class Meta:
        model = Shipment
        fields = ["ask_first", "driver_contact"]
        labels = {"ask_first": "If it fails"}
        help_texts = {"ask_first": ""}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["ask_first"].widget.choices = ASK_FIRST


class ShipmentForm(InstructionsForm):
    layout = [
        ["code", "product", "lot", "units"],
        ["origin"],
        ["destination"],
        ["devices"],
        *InstructionsForm.layout,
        ["departs_now"],
    ]

    origin = PlaceField(label="From")
    destination = PlaceField(
        label="To", help_text="A truck that comes within a kilometre is delivered, so give the exact spot if you can."
    )
    devices = forms.CharField(
        required=False, max_length=6000, help_text="Serials, separated by commas or spaces. New ones are registered."
    )
    departs_now = forms.BooleanField(required=False, initial=True, label="It is leaving now")

    class Meta(InstructionsForm.Meta):
        fields = ["code", "product", "lot", "units", *InstructionsForm.Meta.fields]

    def clean_devices(self) -> list[str]:
        serials = list(dict.fromkeys(self.cleaned_data["devices"].replace(",", " ").replace(";", " ").split()))
        for serial in serials:
            forms.CharField(max_length=100, validators=[validate_code]).clean(serial)
        if len(serials) > MOST_DEVICES:
            raise forms.ValidationError(f"A shipment has at most {MOST_DEVICES} devices.")
        return serials

    def clean(self) -> None:
        super().clean()
        for end in ("origin", "destination"):
            if place := self.cleaned_data.get(end):
                for name in ("name", "lat", "lng"):
                    setattr(self.instance, f"{end}_{name}", getattr(place, name))


class LocatedForm(LaidOutForm):
    place = PlaceField(label="Where")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.initial["place"] = str(gazetteer.Place(self.instance.name, self.instance.lat, self.instance.lng))

    def clean_place(self) -> gazetteer.Place:
        place: gazetteer.Place = self.cleaned_data["place"]
        self.instance.lat, self.instance.lng = place.lat, place.lng
        return place


class StoreForm(LocatedForm):
    layout = [
        ["code", "name"], ["place"], ["min_temp_c", "max_temp_c", "capacity_units", "handling_fee"],
        ["opens_at", "closes_at", "time_zone"], ["contact"], ["notes"], ["active"],
    ]  # fmt: skip

    class Meta:
        model = Warehouse
        exclude = ["lat", "lng"]  # noqa: DJ006
        widgets = {
            "notes": forms.Textarea({"rows": 2}),
            **{name: forms.TimeInput({"type": "time"}) for name in ("opens_at", "closes_at")},
        }


class HazardForm(LocatedForm):
    layout = [["name", "kind"], ["place"], ["radius_km", "severity"], ["closes_roads"]]

    class Meta:
        model = Hazard
        fields = ["name", "kind", "radius_km", "severity", "closes_roads"]
        labels = {"radius_km": "Radius (km)"}


class ReasonForm(forms.Form):
    reason = forms.CharField(max_length=2000)


class SimulatedShipmentForm(forms.Form):
    scenario = forms.ChoiceField(choices={name: scenario.label for name, scenario in SCENARIOS.items()})
    speed = forms.ChoiceField(choices=Speed, initial=Speed.NORMAL)


class UploadForm(forms.Form):
    file = forms.FileField()


class AnswersForm(forms.ModelForm):
    class Meta:
        model = LoggerFile
        fields = LoggerFile.ANSWERS


class SignatureForm(forms.Form):
    meaning = forms.ChoiceField(choices=[("", "Choose"), *Meaning.choices])
    reason = forms.CharField(max_length=2000, widget=forms.Textarea({"rows": 3}))
    password = forms.CharField(strip=False, widget=forms.PasswordInput({"autocomplete": "off"}))
    digest = forms.CharField()


class OverrideForm(ReasonForm):
    store = forms.CharField(max_length=50)


class HandoverForm(forms.Form):
    answer = forms.ChoiceField(choices={"accept": "Accept", "decline": "Decline"})
    reason = forms.CharField(max_length=500, required=False)


class AttachForm(forms.Form):
    serial = forms.CharField(max_length=100, validators=[validate_code])


class DetachForm(AttachForm, ReasonForm):
    pass


class MomentForm(forms.Form):
    at = forms.DateTimeField(required=False, label="When")


class CallOffForm(ReasonForm):
    diversion_id = forms.IntegerField()
