from django import forms
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.models import Group

from sentinel_site.accounts.models import User


class LoginForm(AuthenticationForm):
    zone = forms.CharField(required=False, widget=forms.HiddenInput({"data-browser-zone": True}))


class ProfileForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ["time_zone"]


class StaffForm(forms.ModelForm):
    groups = forms.ModelMultipleChoiceField(
        Group.objects.order_by("name"), label="Roles", required=False, widget=forms.CheckboxSelectMultiple
    )

    class Meta:
        model = User
        fields = ["username", "email", "first_name", "last_name", "groups", "is_active"]
        labels = {"is_active": "May log in"}
        help_texts = {"username": "It goes into the audit log, so it cannot be changed later.", "is_active": ""}


class ForgottenForm(forms.Form):
    email = forms.EmailField(widget=forms.EmailInput({"autocomplete": "email"}))
