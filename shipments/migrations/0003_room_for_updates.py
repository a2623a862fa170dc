from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("shipments", "0002_example_product")]
    operations = [
        # Every reading rewrites its assignment's row. Spare room on the page spares the indexes.
        migrations.RunSQL(
            "ALTER TABLE shipments_assignment SET (fillfactor = 40)",
            "ALTER TABLE shipments_assignment RESET (fillfactor)",
        )
    ]
