from typing import Any

from django.db import migrations

FIRST_TOLD = {
    "dispatcher": ["excursion", "diversion", "no_store", "rescue_stuck", "silent", "sensor_fault"],
    "quality": ["hold"],
    "approver": ["approval", "unknown_action"],
}


def add_routes(apps: Any, schema_editor: Any) -> None:
    for first, events in FIRST_TOLD.items():
        for name, after_minutes in [(first, 0), ("administrator", 15)]:
            role, _ = apps.get_model("auth.Group").objects.get_or_create(name=name)
            for event in events:
                apps.get_model("notifications.Route").objects.create(
                    event=event, role=role, after_minutes=after_minutes
                )
    for name, after_minutes in [("dispatcher", 0), ("administrator", 5)]:  # The request lasts only ten minutes.
        role = apps.get_model("auth.Group").objects.get(name=name)
        apps.get_model("notifications.Route").objects.create(
            event="diversion_request", role=role, after_minutes=after_minutes
        )


class Migration(migrations.Migration):
    dependencies = [("notifications", "0001_initial")]
    operations = [migrations.RunPython(add_routes, migrations.RunPython.noop)]
