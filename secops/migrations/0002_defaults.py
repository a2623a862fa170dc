from typing import Any

from django.db import migrations


def add_defaults(apps: Any, schema_editor: Any) -> None:
    apps.get_model("secops.RemediationPolicy").objects.get_or_create(pk=1)
    apps.get_model("secops.Integration").objects.create(slug="history", name="Sentinel's history", kind="history")
    for name in ("root", "admin", "administrator"):
        apps.get_model("secops.ProtectedTarget").objects.create(
            kind="user", pattern=name, reason="attackers try this name everywhere, and recovery needs it"
        )


class Migration(migrations.Migration):
    dependencies = [("secops", "0001_initial")]
    operations = [migrations.RunPython(add_defaults, migrations.RunPython.noop)]
