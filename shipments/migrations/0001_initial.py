import django.contrib.postgres.fields
import django.core.validators
import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.conf import settings
from django.db import migrations, models

import shipments.clock
import shipments.models.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("agents", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Device",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "serial",
                    models.CharField(
                        max_length=100,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Za-z0-9][A-Za-z0-9._:-]*\\Z",
                                "Use letters, digits and . _ : - only, starting with a letter or digit.",
                            )
                        ],
                    ),
                ),
                (
                    "max_gap_minutes",
                    models.FloatField(
                        default=30,
                        help_text="How long a reading stands for. A trip keeps the value that it left with.",
                        validators=[
                            shipments.models.fields.validate_number,
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1440),
                        ],
                        verbose_name="longest gap (min)",
                    ),
                ),
                ("calibration_due", models.DateField(blank=True, null=True)),
                (
                    "temperature_field",
                    models.CharField(
                        blank=True,
                        help_text="In another maker's format. Empty means that format's usual names.",
                        max_length=100,
                    ),
                ),
                ("ambient_field", models.CharField(blank=True, max_length=100)),
                (
                    "unit",
                    models.CharField(
                        choices=[("c", "°C"), ("f", "°F")], default="c", help_text="Of those two fields.", max_length=1
                    ),
                ),
                (
                    "scale",
                    models.FloatField(
                        default=1,
                        help_text="0.1 for a device that sends tenths.",
                        validators=[
                            shipments.models.fields.validate_number,
                            django.core.validators.MinValueValidator(1e-06),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                    ),
                ),
                ("simulated", models.BooleanField(default=False, editable=False)),
            ],
            options={
                "ordering": ["serial"],
                "default_permissions": ["add", "change", "view"],
            },
        ),
        migrations.CreateModel(
            name="Hazard",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                (
                    "lat",
                    models.FloatField(
                        validators=[
                            shipments.models.fields.validate_number,
                            django.core.validators.MinValueValidator(-90),
                            django.core.validators.MaxValueValidator(90),
                        ],
                        verbose_name="latitude",
                    ),
                ),
                (
                    "lng",
                    models.FloatField(
                        validators=[
                            shipments.models.fields.validate_number,
                            django.core.validators.MinValueValidator(-180),
                            django.core.validators.MaxValueValidator(180),
                        ],
                        verbose_name="longitude",
                    ),
                ),
                ("simulated", models.BooleanField(default=False, editable=False, help_text="Real loads ignore it.")),
                (
                    "kind",
                    models.CharField(
                        choices=[("flood", "Flood"), ("storm", "Storm"), ("heat", "Heat wave"), ("other", "Other")],
                        max_length=10,
                    ),
                ),
                ("closes_roads", models.BooleanField(default=False, help_text="No truck is sent into it.")),
                (
                    "radius_km",
                    models.FloatField(
                        validators=[
                            shipments.models.fields.validate_number,
                            django.core.validators.MinValueValidator(0.1),
                            django.core.validators.MaxValueValidator(2000),
                        ]
                    ),
                ),
                (
                    "severity",
                    models.FloatField(
                        help_text="From 0 to 1. At 1, trucks move at half speed.",
                        validators=[
                            shipments.models.fields.validate_number,
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                    ),
                ),
                ("active", models.BooleanField(default=True)),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="IngestKey",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                ("key_prefix", models.CharField(editable=False, max_length=12, verbose_name="key starts with")),
                ("key_digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("active", models.BooleanField(default=True, help_text="Untick to revoke the key.")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "serials",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(
                            max_length=100,
                            validators=[
                                django.core.validators.RegexValidator(
                                    "\\A[A-Za-z0-9][A-Za-z0-9._:-]*\\Z",
                                    "Use letters, digits and . _ : - only, starting with a letter or digit.",
                                )
                            ],
                        ),
                        blank=True,
                        default=list,
                        help_text="Serials, separated by commas. Empty means every device.",
                        size=None,
                        verbose_name="only for devices",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "default_permissions": ["add", "change", "view"],
            },
        ),
        migrations.CreateModel(
            name="Diversion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("emergency", models.BooleanField()),
                (
                    "status",
                    models.CharField(
                        choices=[("en_route", "En route"), ("docked", "Docked"), ("ended", "Ended")],
                        default="en_route",
                        max_length=10,
                    ),
                ),
                ("reason", models.TextField()),
                ("ordered_at", models.DateTimeField()),
                ("since", models.DateTimeField(help_text="The time of the position that it was ordered from.")),
                ("expected_at", models.DateTimeField()),
                ("accepted_by", models.JSONField(blank=True, default=list, help_text="Of the store and the driver.")),
                ("declined", models.BooleanField(default=False)),
                ("docked_at", models.DateTimeField(blank=True, null=True)),
                (
                    "run",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="agents.run",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "default_permissions": ["view"],
            },
        ),
        migrations.CreateModel(
            name="Product",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("slug", models.SlugField(unique=True)),
                ("name", models.CharField(max_length=100)),
                (
                    "min_temp_c",
                    models.FloatField(
                        validators=[
                            shipments.models.fields.validate_number,
                            django.core.validators.MinValueValidator(-200),
                            django.core.validators.MaxValueValidator(150),
                        ],
                        verbose_name="lowest (°C)",
                    ),
                ),
                (
                    "max_temp_c",
                    models.FloatField(
                        validators=[
                            shipments.models.fields.validate_number,
                            django.core.validators.MinValueValidator(-200),
                            django.core.validators.MaxValueValidator(150),
                        ],
                        verbose_name="highest (°C)",
                    ),
                ),
                (
                    "ask_first",
                    models.BooleanField(default=False, help_text="A dispatcher has to approve each diversion."),
                ),
                (
                    "tolerated_unknown_minutes",
                    models.FloatField(
                        default=60,
                        help_text="A load with more unknown time is held on delivery.",
                        validators=[
                            shipments.models.fields.validate_number,
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                    ),
                ),
                (
                    "tolerated_excursion_minutes",
                    models.FloatField(
                        default=0,
                        help_text="A load with more time outside its band is held on delivery.",
                        validators=[
                            shipments.models.fields.validate_number,
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                    ),
                ),
            ],
            options={
                "ordering": ["slug"],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("min_temp_c__lte", models.F("max_temp_c"))),
                        name="product_band_is_ordered",
                        violation_error_message="The lowest temperature must not be above the highest.",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Lot",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "code",
                    models.CharField(
                        max_length=50,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Za-z0-9][A-Za-z0-9._:-]*\\Z",
                                "Use letters, digits and . _ : - only, starting with a letter or digit.",
                            )
                        ],
                    ),
                ),
                ("needs_review", models.BooleanField(default=False, editable=False)),
                (
                    "product",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="lots", to="shipments.product"
                    ),
                ),
            ],
            options={
                "ordering": ["code"],
            },
        ),
        migrations.CreateModel(
            name="Reading",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "device_id", "at", "temp_c", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("at", models.DateTimeField()),
                ("temp_c", models.FloatField()),
                ("ambient_c", models.FloatField(blank=True, null=True)),
                ("lat", models.FloatField(blank=True, null=True)),
                ("lng", models.FloatField(blank=True, null=True)),
                (
                    "device",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="readings",
                        to="shipments.device",
                    ),
                ),
            ],
            options={
                "default_permissions": ["view"],
            },
        ),
        migrations.CreateModel(
            name="Rule",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("side", models.CharField(choices=[("above", "Above"), ("below", "Below")], max_length=5)),
                (
                    "limit_c",
                    models.FloatField(
                        validators=[
                            shipments.models.fields.validate_number,
                            django.core.validators.MinValueValidator(-200),
                            django.core.validators.MaxValueValidator(150),
                        ],
                        verbose_name="limit (°C)",
                    ),
                ),
                ("inclusive", models.BooleanField(default=False, help_text="A reading exactly at the limit counts.")),
                ("continuous", models.BooleanField(default=True, help_text="Untick to add up separate spells.")),
                (
                    "minutes",
                    models.FloatField(
                        validators=[
                            shipments.models.fields.validate_number,
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000000),
                        ]
                    ),
                ),
                (
                    "product",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="rules", to="shipments.product"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Shipment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "code",
                    models.CharField(
                        max_length=50,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Za-z0-9][A-Za-z0-9._:-]*\\Z",
                                "Use letters, digits and . _ : - only, starting with a letter or digit.",
                            )
                        ],
                    ),
                ),
                (
                    "profile",
                    shipments.models.fields.StructField(
                        editable=False, help_text="The product's rules as they stood at departure."
                    ),
                ),
                (
                    "units",
                    models.PositiveIntegerField(
                        validators=[
                            shipments.models.fields.validate_number,
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000000),
                        ]
                    ),
                ),
                (
                    "ask_first",
                    models.BooleanField(
                        blank=True, help_text="Before diverting. Empty goes by the product.", null=True
                    ),
                ),
                ("origin_name", models.CharField(max_length=100)),
                (
                    "origin_lat",
                    models.FloatField(
                        validators=[
                            shipments.models.fields.validate_number,
                            django.core.validators.MinValueValidator(-90),
                            django.core.validators.MaxValueValidator(90),
                        ]
                    ),
                ),
                (
                    "origin_lng",
                    models.FloatField(
                        validators=[
                            shipments.models.fields.validate_number,
                            django.core.validators.MinValueValidator(-180),
                            django.core.validators.MaxValueValidator(180),
                        ]
                    ),
                ),
                ("destination_name", models.CharField(max_length=100)),
                (
                    "destination_lat",
                    models.FloatField(
                        validators=[
                            shipments.models.fields.validate_number,
                            django.core.validators.MinValueValidator(-90),
                            django.core.validators.MaxValueValidator(90),
                        ]
                    ),
                ),
                (
                    "destination_lng",
                    models.FloatField(
                        validators=[
                            shipments.models.fields.validate_number,
                            django.core.validators.MinValueValidator(-180),
                            django.core.validators.MaxValueValidator(180),
                        ]
                    ),
                ),
                (
                    "journey",
                    models.CharField(
                        choices=[
                            ("planned", "Planned"),
                            ("in_transit", "In transit"),
                            ("rerouted", "Rerouted"),
                            ("staged", "Staged"),
                            ("delivered", "Delivered"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="planned",
                        editable=False,
                        max_length=10,
                    ),
                ),
                (
                    "condition",
                    models.CharField(
                        choices=[
                            ("ok", "OK"),
                            ("at_risk", "At risk"),
                            ("on_hold", "On hold"),
                            ("released", "Released"),
                            ("rejected", "Rejected"),
                        ],
                        default="ok",
                        editable=False,
                        max_length=10,
                    ),
                ),
                ("hold_reason", models.TextField(blank=True, editable=False)),
                ("departed_at", models.DateTimeField(blank=True, editable=False, null=True)),
                ("ended_at", models.DateTimeField(blank=True, editable=False, null=True)),
                ("simulated", models.BooleanField(default=False, editable=False)),
                ("simulated_now", models.DateTimeField(blank=True, editable=False, null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "lot",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="shipments",
                        to="shipments.lot",
                    ),
                ),
                (
                    "product",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="shipments", to="shipments.product"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "permissions": [
                    ("run_simulator", "Can start, stop and add simulated shipments"),
                    ("close_excursion", "Can close an excursion whose sensor was lost"),
                ],
                "default_permissions": ["add", "change", "view"],
            },
        ),
        migrations.CreateModel(
            name="Route",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("points", shipments.models.fields.StructField(editable=False)),
                ("issued_at", models.DateTimeField()),
                (
                    "diversion",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="route",
                        to="shipments.diversion",
                    ),
                ),
                (
                    "shipment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="routes", to="shipments.shipment"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "default_permissions": ["view"],
            },
        ),
        migrations.CreateModel(
            name="LoggerFile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=255)),
                ("content", models.BinaryField()),
                ("sha256", models.CharField(max_length=64)),
                ("uploaded_by", models.CharField(max_length=200)),
                ("uploaded_at", models.DateTimeField(auto_now_add=True)),
                ("unit", models.CharField(blank=True, choices=[("c", "°C"), ("f", "°F")], max_length=1)),
                (
                    "date_order",
                    models.CharField(blank=True, choices=[("dmy", "Day first"), ("mdy", "Month first")], max_length=3),
                ),
                ("column", models.CharField(blank=True, max_length=300)),
                (
                    "time_zone",
                    models.CharField(
                        blank=True,
                        help_text="Such as Asia/Kolkata, or UTC+05:30 for a clock that ignores daylight saving.",
                        max_length=64,
                        validators=[shipments.clock.validate_zone],
                    ),
                ),
                (
                    "serial",
                    models.CharField(
                        blank=True,
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Za-z0-9][A-Za-z0-9._:-]*\\Z",
                                "Use letters, digits and . _ : - only, starting with a letter or digit.",
                            )
                        ],
                        verbose_name="device serial",
                    ),
                ),
                ("preview", models.JSONField(default=dict)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("preview", "Not confirmed"),
                            ("importing", "Importing"),
                            ("imported", "Imported"),
                            ("failed", "Failed"),
                        ],
                        default="preview",
                        max_length=10,
                    ),
                ),
                ("progress", models.PositiveSmallIntegerField(default=0, help_text="Per cent.")),
                ("added", models.PositiveIntegerField(default=0, help_text="Readings that were new.")),
                ("error", models.TextField(blank=True)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("due_at", models.DateTimeField(blank=True, null=True)),
                (
                    "shipment",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="logger_files",
                        to="shipments.shipment",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "default_permissions": ["add", "view"],
            },
        ),
        migrations.CreateModel(
            name="LifecycleEvent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField()),
                ("kind", models.CharField(max_length=20)),
                ("summary", models.TextField()),
                ("actor", models.CharField(max_length=200)),
                (
                    "shipment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="events", to="shipments.shipment"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "default_permissions": ["view"],
            },
        ),
        migrations.CreateModel(
            name="Incident",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("opened_at", models.DateTimeField()),
                ("closed_at", models.DateTimeField(blank=True, null=True)),
                ("assessed_at", models.DateTimeField(help_text="The time of the reading that last asked for a run.")),
                ("assessed_c", models.FloatField()),
                ("outlook", shipments.models.fields.StructField(default=None, editable=False, null=True)),
                ("outlook_from", models.DateTimeField(blank=True, null=True)),
                (
                    "trips_at",
                    models.DateTimeField(
                        blank=True, help_text="When a rule is forecast to trip on the road.", null=True
                    ),
                ),
                ("hands_off", models.BooleanField(default=False, help_text="A person has decided against diverting.")),
                ("run_due_at", models.DateTimeField(blank=True, help_text="By the wall clock.", null=True)),
                (
                    "shipment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="incidents", to="shipments.shipment"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "default_permissions": ["view"],
            },
        ),
        migrations.AddField(
            model_name="diversion",
            name="shipment",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="diversions", to="shipments.shipment"
            ),
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("starts_at", models.DateTimeField(blank=True, null=True)),
                ("ends_at", models.DateTimeField(blank=True, null=True)),
                ("max_gap_minutes", models.FloatField()),
                (
                    "calibration_due",
                    models.DateField(blank=True, help_text="As it stood when the device joined.", null=True),
                ),
                ("from_file", models.BooleanField(default=False)),
                ("tally", shipments.models.fields.StructField(editable=False)),
                ("heard_at", models.DateTimeField(blank=True, help_text="The time of the newest reading.", null=True)),
                ("needs_recount", models.BooleanField(default=False)),
                (
                    "device",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="assignments", to="shipments.device"
                    ),
                ),
                (
                    "shipment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="assignments", to="shipments.shipment"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "default_permissions": ["view"],
            },
        ),
        migrations.CreateModel(
            name="Alarm",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("no_store", "No usable store"),
                            ("no_position", "No recent position"),
                            ("agent_failed", "The agent failed"),
                            ("unsafe_store", "Worse in the store"),
                            ("sensor_fault", "Sensor fault"),
                            ("silent", "Silent tracker"),
                            ("unmonitored", "No tracker"),
                        ],
                        max_length=15,
                    ),
                ),
                ("message", models.TextField()),
                ("raised_at", models.DateTimeField()),
                ("seen_at", models.DateTimeField(help_text="When its cause was last seen.")),
                ("cleared_at", models.DateTimeField(blank=True, null=True)),
                (
                    "device",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="shipments.device",
                    ),
                ),
                (
                    "shipment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="alarms", to="shipments.shipment"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "default_permissions": ["view"],
            },
        ),
        migrations.CreateModel(
            name="Signature",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "meaning",
                    models.CharField(
                        choices=[("release", "Released for use"), ("reject", "Rejected; not to be used")], max_length=10
                    ),
                ),
                ("reason", models.TextField()),
                ("signer_name", models.CharField(max_length=500)),
                ("signed_at", models.DateTimeField()),
                ("digest", models.CharField(max_length=64)),
                ("exposure", shipments.models.fields.StructField(editable=False)),
                ("after_delivery", models.BooleanField()),
                ("lot_minutes", models.JSONField(default=list)),
                (
                    "shipment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="signatures", to="shipments.shipment"
                    ),
                ),
                (
                    "signer",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "default_permissions": ["add", "view"],
            },
        ),
        migrations.CreateModel(
            name="SimulatedTruck",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("scenario", models.CharField(max_length=30)),
                ("seed", models.PositiveIntegerField()),
                ("running", models.BooleanField(default=True)),
                ("finished", models.BooleanField(default=False)),
                ("minute", models.PositiveIntegerField(default=0)),
                ("temp_c", models.FloatField()),
                ("km", models.FloatField(default=0, help_text="How far along `route`.")),
                ("docked_minutes", models.PositiveIntegerField(default=0)),
                (
                    "route",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="shipments.route"
                    ),
                ),
                (
                    "shipment",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="shipments.shipment"
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="StabilityBudget",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "from_c",
                    models.FloatField(
                        validators=[
                            shipments.models.fields.validate_number,
                            django.core.validators.MinValueValidator(-200),
                            django.core.validators.MaxValueValidator(150),
                        ],
                        verbose_name="above (°C)",
                    ),
                ),
                (
                    "to_c",
                    models.FloatField(
                        validators=[
                            shipments.models.fields.validate_number,
                            django.core.validators.MinValueValidator(-200),
                            django.core.validators.MaxValueValidator(150),
                        ],
                        verbose_name="up to (°C)",
                    ),
                ),
                (
                    "hours",
                    models.FloatField(
                        validators=[
                            shipments.models.fields.validate_number,
                            django.core.validators.MinValueValidator(0.01),
                            django.core.validators.MaxValueValidator(100000),
                        ]
                    ),
                ),
                (
                    "lot",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="budgets", to="shipments.lot"
                    ),
                ),
            ],
            options={
                "ordering": ["from_c", "to_c"],
            },
        ),
        migrations.CreateModel(
            name="Warehouse",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                (
                    "lat",
                    models.FloatField(
                        validators=[
                            shipments.models.fields.validate_number,
                            django.core.validators.MinValueValidator(-90),
                            django.core.validators.MaxValueValidator(90),
                        ],
                        verbose_name="latitude",
                    ),
                ),
                (
                    "lng",
                    models.FloatField(
                        validators=[
                            shipments.models.fields.validate_number,
                            django.core.validators.MinValueValidator(-180),
                            django.core.validators.MaxValueValidator(180),
                        ],
                        verbose_name="longitude",
                    ),
                ),
                ("simulated", models.BooleanField(default=False, editable=False, help_text="Real loads ignore it.")),
                (
                    "code",
                    models.CharField(
                        max_length=50,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Za-z0-9][A-Za-z0-9._:-]*\\Z",
                                "Use letters, digits and . _ : - only, starting with a letter or digit.",
                            )
                        ],
                    ),
                ),
                (
                    "min_temp_c",
                    models.FloatField(
                        validators=[
                            shipments.models.fields.validate_number,
                            django.core.validators.MinValueValidator(-200),
                            django.core.validators.MaxValueValidator(150),
                        ],
                        verbose_name="lowest (°C)",
                    ),
                ),
                (
                    "max_temp_c",
                    models.FloatField(
                        validators=[
                            shipments.models.fields.validate_number,
                            django.core.validators.MinValueValidator(-200),
                            django.core.validators.MaxValueValidator(150),
                        ],
                        verbose_name="highest (°C)",
                    ),
                ),
                ("capacity_units", models.PositiveIntegerField(help_text="The room that diverted loads may take.")),
                (
                    "handling_fee",
                    models.FloatField(
                        default=0,
                        help_text="For each load taken in.",
                        validators=[
                            shipments.models.fields.validate_number,
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000000000.0),
                        ],
                    ),
                ),
                (
                    "opens_at",
                    models.TimeField(blank=True, help_text="Leave both times empty for all hours.", null=True),
                ),
                ("closes_at", models.TimeField(blank=True, null=True)),
                (
                    "time_zone",
                    models.CharField(
                        blank=True,
                        help_text="Of the opening hours; needed with them.",
                        max_length=64,
                        validators=[shipments.clock.validate_zone],
                    ),
                ),
                ("active", models.BooleanField(default=True, help_text="Untick to send no more loads here.")),
                (
                    "notes",
                    models.TextField(
                        blank=True, help_text="A model reads these when it picks a store.", max_length=2000
                    ),
                ),
            ],
            options={
                "ordering": ["code"],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("min_temp_c__lte", models.F("max_temp_c"))),
                        name="warehouse_band_is_ordered",
                        violation_error_message="The lowest temperature must not be above the highest.",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("closes_at", None), ("opens_at", None)),
                            models.Q(
                                ("closes_at__isnull", False),
                                ("opens_at__isnull", False),
                                models.Q(("time_zone", ""), _negated=True),
                            ),
                            _connector="OR",
                        ),
                        name="opening_hours_are_whole",
                        violation_error_message="Opening hours need an opening time, a closing time and a time zone.",
                    ),
                ],
            },
        ),
        migrations.AddField(
            model_name="diversion",
            name="warehouse",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="diversions", to="shipments.warehouse"
            ),
        ),
        migrations.CreateModel(
            name="Excursion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(choices=[("high", "Too warm"), ("low", "Too cold")], max_length=4)),
                ("started_at", models.DateTimeField()),
                ("ended_at", models.DateTimeField(blank=True, null=True)),
                ("peak_c", models.FloatField()),
                (
                    "assignment",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="excursions",
                        to="shipments.assignment",
                    ),
                ),
            ],
            options={
                "ordering": ["started_at", "id"],
                "default_permissions": ["view"],
                "constraints": [
                    models.UniqueConstraint(fields=("assignment", "started_at"), name="an_excursion_starts_once")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="shipment",
            index=models.Index(fields=["journey", "condition"], name="shipments_by_state"),
        ),
        migrations.AddConstraint(
            model_name="shipment",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("simulated", True), ("simulated_now__isnull", False)),
                    models.Q(("simulated", False), ("simulated_now", None)),
                    _connector="OR",
                ),
                name="only_a_simulation_has_its_own_clock",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="shipment",
            trigger=pgtrigger.compiler.Trigger(
                name="real_stays_real",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."simulated" IS DISTINCT FROM (NEW."simulated"))',
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="680cf88f92933f318a9516fbf9e4d9986ce9b26e",
                    operation="UPDATE",
                    pgid="pgtrigger_real_stays_real_40d5e",
                    table="shipments_shipment",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="shipment",
            trigger=pgtrigger.compiler.Trigger(
                name="never_deleted",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot delete rows from % table', TG_TABLE_NAME;",
                    hash="eda01f786db2d119317f293c6aca5e3c23096e8d",
                    operation="DELETE",
                    pgid="pgtrigger_never_deleted_7624b",
                    table="shipments_shipment",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddIndex(
            model_name="loggerfile",
            index=models.Index(condition=models.Q(("status", "importing")), fields=["due_at"], name="files_to_import"),
        ),
        migrations.AddConstraint(
            model_name="loggerfile",
            constraint=models.UniqueConstraint(fields=("shipment", "sha256"), name="a_file_is_kept_once"),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="loggerfile",
            trigger=pgtrigger.compiler.Trigger(
                name="original_is_fixed",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."content" IS DISTINCT FROM (NEW."content") OR OLD."sha256" IS DISTINCT FROM (NEW."sha256"))',
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="20cc6620e6648d1bff2e7532cb52c14aadcecfa2",
                    operation="UPDATE",
                    pgid="pgtrigger_original_is_fixed_48524",
                    table="shipments_loggerfile",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddIndex(
            model_name="incident",
            index=models.Index(
                condition=models.Q(("closed_at", None)), fields=["run_due_at"], name="incidents_to_sweep"
            ),
        ),
        migrations.AddConstraint(
            model_name="incident",
            constraint=models.UniqueConstraint(
                condition=models.Q(("closed_at", None)), fields=("shipment",), name="one_open_incident"
            ),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(
                condition=models.Q(("needs_recount", True)), fields=["shipment"], name="awaiting_recount"
            ),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(
                condition=models.Q(("ends_at", None), ("starts_at__isnull", False)),
                fields=("device",),
                name="one_load_at_a_time",
            ),
        ),
        migrations.AddConstraint(
            model_name="alarm",
            constraint=models.UniqueConstraint(
                condition=models.Q(("cleared_at", None)),
                fields=("kind", "shipment", "device"),
                name="an_alarm_rings_once",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="signature",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;",
                    hash="d825f65f0af3a6fec407603f1f12ad0d17a91d09",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_append_only_aed7a",
                    table="shipments_signature",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="stabilitybudget",
            constraint=models.UniqueConstraint(fields=("lot", "from_c", "to_c"), name="a_band_has_one_budget"),
        ),
        migrations.AddConstraint(
            model_name="stabilitybudget",
            constraint=models.CheckConstraint(
                condition=models.Q(("from_c__lt", models.F("to_c"))),
                name="budget_band_is_ordered",
                violation_error_message="A band must end above where it starts.",
            ),
        ),
        migrations.AddConstraint(
            model_name="diversion",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status__in", ["en_route", "docked"])),
                fields=("shipment",),
                name="one_active_diversion",
            ),
        ),
    ]
