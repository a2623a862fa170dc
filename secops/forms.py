from django import forms

from secops.models import AlertStatus, Verdict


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


class SearchForm(forms.Form):
    q = forms.CharField(
        required=False,
        max_length=255,
        widget=forms.TextInput({"placeholder": "Title or entity", "aria-label": "Title or entity"}),
    )
    status = forms.ChoiceField(
        required=False,
        choices=[("", "Any status"), *AlertStatus.choices],
        widget=forms.Select({"aria-label": "Status"}),
    )
