from typing import Any

from django.contrib import admin, messages
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group
from django.forms import ModelForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from audit import log
from audit.refusals import Refused
from sentinel_site.accounts import staff
from sentinel_site.accounts.models import User

admin.site.site_header = admin.site.site_title = "Sentinel"
admin.site.unregister(Group)


@admin.register(User)
class UserAdmin(auth_admin.UserAdmin):
    list_display = ["username", "email", "roles", "is_active", "is_staff", "last_login"]
    fieldsets = [*(auth_admin.UserAdmin.fieldsets or ()), ("Preferences", {"fields": ["time_zone"]})]

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).prefetch_related("groups")

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["username", "last_login", "date_joined"] if obj else []

    def roles(self, user: User) -> str:
        return ", ".join(group.name for group in user.groups.all())

    def save_related(self, request: HttpRequest, form: ModelForm, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        staff.refuse_lockout(form.instance, actor=request.user)
        staff.log_saved(form.instance, is_new=not change, actor=request.user)

    def change_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().change_view(request, *args, **kwargs)
        except Refused as refusal:
            messages.error(request, str(refusal))
            return redirect(request.path)

    def log_change(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        if request.path.endswith("/password/"):
            staff.log_new_password(obj, actor=request.user)
        return super().log_change(request, obj, message)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False  # The log names people, so an account is disabled and its name never reused.


@admin.register(Group)
class RoleAdmin(auth_admin.GroupAdmin):
    def save_related(self, request: HttpRequest, form: ModelForm, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        role = form.instance
        permissions = sorted(role.permissions.values_list("codename", flat=True))
        log.record(role, "group.changed", f"Saved the role {role}.", actor=request.user, permissions=permissions)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False  # Its alarm routes and channels would go with it, unlogged.
