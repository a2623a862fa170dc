import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.CreateModel(
            name="Channel",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                ("url", models.CharField(max_length=2000)),
                ("active", models.BooleanField(default=True)),
                (
                    "role",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="auth.group"),
                ),
            ],
            options={
                "ordering": ["id"],
                "default_permissions": ["add", "change", "view"],
            },
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "event",
                    models.CharField(
                        choices=[
                            ("excursion", "Excursion"),
                            ("diversion", "Diversion"),
                            ("diversion_request", "A diversion needs approval"),
                            ("no_store", "No usable store"),
                            ("rescue_stuck", "A rescue needs a person"),
                            ("hold", "Cargo on hold"),
                            ("silent", "Silent tracker"),
                            ("sensor_fault", "Sensor fault"),
                            ("approval", "Pending approval"),
                            ("unknown_action", "Action of unknown outcome"),
                        ],
                        max_length=20,
                    ),
                ),
                ("subject", models.CharField(max_length=120)),
                (
                    "cause",
                    models.CharField(
                        blank=True, help_text="Tells apart notices of one event and subject.", max_length=60
                    ),
                ),
                ("title", models.CharField(max_length=300)),
                ("body", models.TextField()),
                ("link", models.CharField(max_length=200)),
                ("simulated", models.BooleanField()),
                ("raised_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("due_at", models.DateTimeField(blank=True, help_text="When its next step is taken.", null=True)),
                ("told_until_minutes", models.IntegerField(default=-1)),
                ("acknowledged_at", models.DateTimeField(blank=True, null=True)),
                ("acknowledged_by", models.CharField(blank=True, max_length=200)),
                ("comment", models.TextField(blank=True)),
                ("over_at", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "verbose_name": "alarm",
                "ordering": ["id"],
                "permissions": [("acknowledge_notice", "Can acknowledge an alarm")],
                "default_permissions": (),
                "indexes": [
                    models.Index(fields=["subject", "event"], name="notices_of_subject"),
                    models.Index(
                        condition=models.Q(("acknowledged_at", None), ("over_at", None)),
                        fields=["due_at"],
                        name="ringing_notices",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("email", models.EmailField(blank=True, max_length=254)),
                ("after_minutes", models.PositiveIntegerField()),
                (
                    "status",
                    models.CharField(
                        choices=[("pending", "Pending"), ("sent", "Sent"), ("failed", "Failed")],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("sent_at", models.DateTimeField(blank=True, null=True)),
                (
                    "channel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="notifications.channel"
                    ),
                ),
                (
                    "notice",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="messages", to="notifications.notice"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "default_permissions": ["view"],
                "indexes": [
                    models.Index(condition=models.Q(("status", "pending")), fields=["due_at"], name="messages_to_send")
                ],
            },
        ),
        migrations.CreateModel(
            name="Route",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "event",
                    models.CharField(
                        choices=[
                            ("excursion", "Excursion"),
                            ("diversion", "Diversion"),
                            ("diversion_request", "A diversion needs approval"),
                            ("no_store", "No usable store"),
                            ("rescue_stuck", "A rescue needs a person"),
                            ("hold", "Cargo on hold"),
                            ("silent", "Silent tracker"),
                            ("sensor_fault", "Sensor fault"),
                            ("approval", "Pending approval"),
                            ("unknown_action", "Action of unknown outcome"),
                        ],
                        max_length=20,
                    ),
                ),
                ("after_minutes", models.PositiveSmallIntegerField(default=0)),
                (
                    "role",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="auth.group"),
                ),
            ],
            options={
                "ordering": ["event", "after_minutes", "id"],
                "constraints": [
                    models.UniqueConstraint(fields=("event", "role", "after_minutes"), name="a_route_is_listed_once")
                ],
            },
        ),
    ]
