from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import views as auth
from django.contrib.auth.decorators import login_not_required, permission_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from kombu.exceptions import OperationalError

from audit.pages import page_of, showing_errors, site_url
from sentinel_site.accounts import forms, staff, tasks
from sentinel_site.accounts.models import User, zone_choices
from sentinel_site.api.errors import answer

can_manage = permission_required("accounts.change_user", raise_exception=True)


class Login(auth.LoginView):
    template_name, form_class = "accounts/login.html", forms.LoginForm

    def form_valid(self, form: Any) -> HttpResponse:
        if (zone := form.cleaned_data["zone"]) in dict(zone_choices()):
            User.objects.filter(pk=form.get_user().pk, time_zone="").update(time_zone=zone)
        return super().form_valid(form)

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**context, has_accounts=User.objects.exists())


def locked_out(request: HttpRequest, *_: Any, **__: Any) -> HttpResponse:
    minutes = settings.AXES_COOLOFF_TIME.seconds // 60
    return answer(request, 429, "Locked out", f"There were too many wrong passwords. Try again in {minutes} minutes.")


class LogsNewPassword:
    template_name: str | None = "accounts/password.html"
    request: HttpRequest

    def form_valid(self, form: Any) -> HttpResponse:
        response: HttpResponse = super().form_valid(form)  # type: ignore[misc]
        staff.log_new_password(form.user, actor=form.user)
        messages.success(self.request, "Your new password is set, and your other logins have ended.")
        return response


class ChangePassword(LogsNewPassword, auth.PasswordChangeView):
    success_url = reverse_lazy("account")


class SetPassword(LogsNewPassword, auth.PasswordResetConfirmView):
    success_url, token_generator = reverse_lazy("login"), staff.link_tokens


@login_not_required
def forgotten(request: HttpRequest) -> HttpResponse:
    form = forms.ForgottenForm(request.POST or None)
    if settings.ENV.mail_url and form.is_valid():
        try:
            tasks.mail_reset_links.delay(form.cleaned_data["email"], site_url(request))
        except OperationalError:
            form.add_error(None, "No mail can be sent just now. Try again in a minute.")
        else:
            messages.success(request, "If an account has that address, a link is on its way to it.")
            return redirect("login")
    return render(request, "accounts/forgotten.html", {"form": form, "has_mail": bool(settings.ENV.mail_url)})


def account(request: HttpRequest) -> HttpResponse:
    form = forms.ProfileForm(request.POST or None, instance=request.user)
    if form.is_valid():
        form.instance.save(update_fields=form.fields)
        messages.success(request, "Your time zone is saved.")
        return redirect("account")
    return render(request, "accounts/account.html", {"form": form})


@can_manage
def staff_list(request: HttpRequest) -> HttpResponse:
    people = User.objects.prefetch_related("groups").order_by("-is_active", "username")
    return render(request, "accounts/staff.html", {"page": page_of(request, people)})


@never_cache
@can_manage
def person(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    form = forms.StaffForm(request.POST or None, instance=get_object_or_404(User, pk=pk) if pk else None)
    form.fields["username"].disabled = bool(pk)
    if form.is_valid():
        with showing_errors(form):
            saved = staff.save(form.instance, roles=form.cleaned_data["groups"], actor=request.user)
            return redirect("staff") if pk else issue_link(request, saved.pk)
    return render(request, "accounts/person.html", {"form": form, "is_new": not pk})


@require_POST
@never_cache
@can_manage
def issue_link(request: HttpRequest, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk)
    link, mailed = staff.issue_link(user, site=site_url(request), actor=request.user)
    return render(request, "accounts/link.html", {"person": user, "link": link, "mailed": mailed})
