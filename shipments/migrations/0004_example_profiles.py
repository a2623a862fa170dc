from typing import Any

from django.db import migrations

FREEZE = ("below", -0.5, 60, True)
HEAT = [("above", 45, 60, True), ("above", 30, 600, False)]
PROFILES: list[Any] = [
    ("who-fridge", "WHO 30-day fridge logger (example)", 2, [FREEZE, ("above", 8, 600, True)]),
    ("who-freeze-sensitive", "WHO shipping, freeze-sensitive (example)", 2, [*HEAT, FREEZE]),
    ("who-freeze-dried", "WHO shipping, freeze-dried (example)", -25, [*HEAT, ("above", 10, 1200, False)]),
]


def add_profiles(apps: Any, schema_editor: Any) -> None:
    for slug, name, lowest_c, rules in PROFILES:
        product = apps.get_model("shipments.Product").objects.create(
            slug=slug, name=name, min_temp_c=lowest_c, max_temp_c=8
        )
        for side, limit_c, minutes, continuous in rules:
            product.rules.create(side=side, limit_c=limit_c, minutes=minutes, continuous=continuous, inclusive=True)


class Migration(migrations.Migration):
    dependencies = [("shipments", "0003_room_for_updates")]
    operations = [migrations.RunPython(add_profiles, migrations.RunPython.noop)]
