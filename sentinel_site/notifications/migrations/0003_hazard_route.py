from typing import Any

from django.db import migrations


def route_hazards(apps: Any, schema_editor: Any) -> None:
    role, _ = apps.get_model("auth.Group").objects.get_or_create(name="dispatcher")
    apps.get_model("notifications.Route").objects.get_or_create(event="hazard", role=role, after_minutes=0)


class Migration(migrations.Migration):
    dependencies = [("notifications", "0002_default_routes")]
    operations = [
        migrations.RenameField("message", "email", "recipient"),
        migrations.RunPython(route_hazards, migrations.RunPython.noop),
    ]
