from django.db import migrations, models

import shipments.models.fields


class Migration(migrations.Migration):
    dependencies = [
        ("shipments", "0004_example_profiles"),
    ]

    operations = [
        migrations.AddField(
            model_name="shipment",
            name="driver_contact",
            field=models.CharField(
                blank=True,
                help_text="The mail address or phone number that is told of a diversion.",
                max_length=254,
                validators=[shipments.models.fields.validate_contact],
            ),
        ),
        migrations.AddField(
            model_name="simulatedtruck",
            name="speed",
            field=models.CharField(
                choices=[
                    ("slow", "Slow: a third of the usual"),
                    ("normal", "Normal"),
                    ("fast", "Fast: four times the usual"),
                ],
                default="normal",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="warehouse",
            name="contact",
            field=models.CharField(
                blank=True,
                help_text="The mail address or phone number that is asked to accept a diverted load.",
                max_length=254,
                validators=[shipments.models.fields.validate_contact],
            ),
        ),
        migrations.AlterField(
            model_name="alarm",
            name="kind",
            field=models.CharField(
                choices=[
                    ("no_store", "No usable store"),
                    ("no_position", "No recent position"),
                    ("agent_failed", "The agent failed"),
                    ("unsafe_store", "Worse in the store"),
                    ("sensor_fault", "Sensor fault"),
                    ("silent", "Silent tracker"),
                    ("unmonitored", "No tracker"),
                    ("hazard_ahead", "Hazard ahead"),
                ],
                max_length=15,
            ),
        ),
        migrations.AddIndex(
            model_name="shipment",
            index=models.Index(
                condition=models.Q(("condition", "ok"), _negated=True), fields=["condition"], name="shipments_not_ok"
            ),
        ),
    ]
