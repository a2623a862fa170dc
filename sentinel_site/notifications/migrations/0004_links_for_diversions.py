import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("notifications", "0003_hazard_route"),
        ("shipments", "0005_contacts_and_speed"),
    ]

    operations = [
        migrations.AddField(
            model_name="message",
            name="diversion",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="messages",
                to="shipments.diversion",
            ),
        ),
        migrations.AddField(
            model_name="message",
            name="party",
            field=models.CharField(blank=True, help_text="Whose link to the diversion it carries.", max_length=10),
        ),
        migrations.AlterField(
            model_name="channel",
            name="role",
            field=models.ForeignKey(
                blank=True,
                help_text="Leave it empty for a channel that sends stores and drivers their links for a diversion.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="auth.group",
            ),
        ),
        migrations.AlterField(
            model_name="message",
            name="recipient",
            field=models.CharField(blank=True, max_length=254),
        ),
        migrations.AlterField(
            model_name="notice",
            name="event",
            field=models.CharField(
                choices=[
                    ("excursion", "Excursion"),
                    ("diversion", "Diversion"),
                    ("diversion_request", "A diversion needs approval"),
                    ("no_store", "No usable store"),
                    ("rescue_stuck", "A rescue needs a person"),
                    ("hold", "Cargo on hold"),
                    ("silent", "Silent tracker"),
                    ("sensor_fault", "Sensor fault"),
                    ("hazard", "Hazard ahead"),
                    ("approval", "Pending approval"),
                    ("unknown_action", "Action of unknown outcome"),
                ],
                max_length=20,
            ),
        ),
        migrations.AlterField(
            model_name="route",
            name="event",
            field=models.CharField(
                choices=[
                    ("excursion", "Excursion"),
                    ("diversion", "Diversion"),
                    ("diversion_request", "A diversion needs approval"),
                    ("no_store", "No usable store"),
                    ("rescue_stuck", "A rescue needs a person"),
                    ("hold", "Cargo on hold"),
                    ("silent", "Silent tracker"),
                    ("sensor_fault", "Sensor fault"),
                    ("hazard", "Hazard ahead"),
                    ("approval", "Pending approval"),
                    ("unknown_action", "Action of unknown outcome"),
                ],
                max_length=20,
            ),
        ),
    ]
