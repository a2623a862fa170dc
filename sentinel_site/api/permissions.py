from typing import Any

from rest_framework.permissions import DjangoModelPermissions


class HasModelPermission(DjangoModelPermissions):
    """Django's model permissions, reading included. A view may name its own in `needs`."""

    perms_map = {
        **DjangoModelPermissions.perms_map,
        **{method: ["%(app_label)s.view_%(model_name)s"] for method in ("GET", "HEAD", "OPTIONS")},
    }

    def has_permission(self, request: Any, view: Any) -> bool:
        if needs := getattr(view, "needs", None):
            return bool(request.user.has_perm(needs))
        return super().has_permission(request, view)
