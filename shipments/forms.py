from django import forms

from shipments.models import Journey, LoggerFile, Meaning, Shipment
from shipments.models.fields import validate_code
from shipments.simulator.scenarios import SCENARIOS


class ShipmentForm(forms.ModelForm):
    devices = forms.CharField(
        max_length=1000, help_text="Serials, separated by commas or spaces. New ones are registered."
    )
    departs_now = forms.BooleanField(required=False, initial=True, label="It is leaving now")

    class Meta:
        model = Shipment
        fields = [
            "code", "product", "lot", "units", "origin_name", "origin_lat", "origin_lng",
            "destination_name", "destination_lat", "destination_lng",
        ]  # fmt: skip
        labels = {
            "origin_name": "From",
            "destination_name": "To",
            **dict.fromkeys(["origin_lat", "destination_lat"], "Latitude"),
            **dict.fromkeys(["origin_lng", "destination_lng"], "Longitude"),
        }

    def rows(self) -> list[list[forms.BoundField]]:
        ends = [[f"{end}_name", f"{end}_lat", f"{end}_lng"] for end in ("origin", "destination")]
        return [[self[name] for name in row] for row in [["code", "product", "lot", "units"], *ends, ["devices"]]]

    def clean_devices(self) -> list[str]:
        serials: list[str] = self.cleaned_data["devices"].replace(",", " ").replace(";", " ").split()
        for serial in serials:
            forms.CharField(max_length=100, validators=[validate_code]).clean(serial)
        return serials


class SearchForm(forms.Form):
    q = forms.CharField(
        required=False,
        max_length=100,
        widget=forms.TextInput({"placeholder": "Code or place", "aria-label": "Code or place"}),
    )
    journey = forms.ChoiceField(
        required=False,
        choices=[("", "Any journey"), *Journey.choices],
        widget=forms.Select({"aria-label": "Journey"}),
    )


class ReasonForm(forms.Form):
    reason = forms.CharField(max_length=2000)


class SimulatedShipmentForm(forms.Form):
    scenario = forms.ChoiceField(choices={name: scenario.label for name, scenario in SCENARIOS.items()})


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
