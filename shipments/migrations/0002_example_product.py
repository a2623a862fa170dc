from typing import Any

from django.db import migrations


def add_example_product(apps: Any, schema_editor: Any) -> None:
    product = apps.get_model("shipments.Product").objects.create(
        slug="vaccine-2-8", name="Vaccine, 2 to 8 °C (example)", min_temp_c=2, max_temp_c=8
    )
    product.rules.create(side="above", limit_c=10, minutes=45)
    product.rules.create(side="above", limit_c=8, minutes=180, continuous=False)
    product.rules.create(side="below", limit_c=-0.5, minutes=60, inclusive=True)


class Migration(migrations.Migration):
    dependencies = [("shipments", "0001_initial")]
    operations = [migrations.RunPython(add_example_product, migrations.RunPython.noop)]
