from django import forms

from secops.models import Verdict


class PromptForm(forms.Form):
    prompt = forms.CharField(max_length=2000)


class ClosingForm(forms.Form):
    verdict = forms.ChoiceField(
        choices=[("", "Your verdict"), *Verdict.choices], widget=forms.Select({"aria-label": "Your verdict"})
    )
    note = forms.CharField(
        max_length=2000, required=False, widget=forms.TextInput({"placeholder": "Note", "aria-label": "Note"})
    )


class UndoForm(forms.Form):
    reason = forms.CharField(max_length=2000)
