from typing import Any

from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.forms import ModelForm
from django.http import HttpRequest

from audit import log
from sentinel_site.accounts.models import User

admin.site.site_header = admin.site.site_title = "Sentinel"


@admin.register(User)
class UserAdmin(auth_admin.UserAdmin):
    list_display = ["username", "email", "roles", "is_active", "is_staff", "last_login"]

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).prefetch_related("groups")

    def roles(self, user: User) -> str:
        return ", ".join(group.name for group in user.groups.all())

    def save_related(self, request: HttpRequest, form: ModelForm, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        user = form.instance
        log.record(
            user,
            "user.changed" if change else "user.added",
            f"Saved the account {user}.",
            actor=request.user,
            roles=sorted(user.groups.values_list("name", flat=True)),
            permissions=sorted(user.user_permissions.values_list("codename", flat=True)),
            active=user.is_active,
            superuser=user.is_superuser,
        )

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False  # The log names people, so an account is disabled and its name never reused.
