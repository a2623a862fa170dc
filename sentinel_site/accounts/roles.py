"""Roles are groups. Code checks permissions, never a role's name."""

from fnmatch import fnmatch
from typing import Any

from django.apps import apps
from django.contrib.auth.management import create_permissions

SEE_COLD_CHAIN = ["shipments.view_*"]
SEE_SECURITY = [f"secops.view_{model}" for model in ("alert", "integration", "protectedtarget", "remediationpolicy")]
ACKNOWLEDGE = "notifications.acknowledge_notice"
EVERYDAY = ["shipments.add_loggerfile", "shipments.close_excursion", ACKNOWLEDGE]
ROLES = {
    "viewer": SEE_COLD_CHAIN,
    "dispatcher": [
        *SEE_COLD_CHAIN,
        "shipments.run_simulator",
        *EVERYDAY,
        *(
            f"shipments.{verb}_{model}"
            for verb in ("add", "change")
            for model in ("shipment", "warehouse", "hazard", "device")
        ),
    ],
    "quality": [
        *SEE_COLD_CHAIN,
        "shipments.*_product",
        "shipments.*_rule",
        "shipments.change_device",
        "shipments.*_lot",
        "shipments.*_stabilitybudget",
        "shipments.add_signature",
        *EVERYDAY,
    ],
    "analyst": [*SEE_SECURITY, "secops.investigate_alert", "secops.close_alert", ACKNOWLEDGE],
    "approver": [*SEE_SECURITY, "secops.approve_action", ACKNOWLEDGE],
    "administrator": ["*"],
}


def create_roles(**_: Any) -> None:
    """Give each role its permissions, and keep any that an administrator has added."""
    for app in apps.get_app_configs():
        create_permissions(app, verbosity=0)  # Django may not have reached the later apps yet.
    permissions = apps.get_model("auth.Permission").objects.select_related("content_type")
    by_name = {f"{each.content_type.app_label}.{each.codename}": each for each in permissions}
    for role, patterns in ROLES.items():
        group, _created = apps.get_model("auth.Group").objects.get_or_create(name=role)
        group.permissions.add(
            *(each for name, each in by_name.items() if any(fnmatch(name, pattern) for pattern in patterns))
        )
