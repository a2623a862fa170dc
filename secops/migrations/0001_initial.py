import django.contrib.postgres.indexes
import django.core.validators
import django.db.models.deletion
import django.utils.timezone
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

import secops.models.setup


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("agents", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="AlertSource",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key_prefix", models.CharField(editable=False, max_length=12, verbose_name="key starts with")),
                ("key_digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("active", models.BooleanField(default=True, help_text="Untick to revoke the key.")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("name", models.CharField(max_length=100, unique=True)),
                (
                    "format",
                    models.CharField(
                        choices=[
                            ("alertmanager", "alertmanager"),
                            ("grafana", "grafana"),
                            ("crowdsec", "crowdsec"),
                            ("wazuh", "wazuh"),
                            ("suricata", "suricata"),
                            ("falco", "falco"),
                            ("ocsf", "ocsf"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "severity_floor",
                    models.PositiveSmallIntegerField(
                        choices=[(1, "Info"), (2, "Low"), (3, "Medium"), (4, "High"), (5, "Critical"), (6, "Never")],
                        default=3,
                        help_text="Alerts of this severity or worse are investigated without being asked.",
                    ),
                ),
                (
                    "secret",
                    models.CharField(
                        blank=True,
                        help_text="Grafana's HMAC secret. With one, a signature is required.",
                        max_length=200,
                    ),
                ),
                ("is_demo", models.BooleanField(default=False, editable=False)),
            ],
            options={
                "ordering": ["name"],
                "default_permissions": ["add", "change", "view"],
            },
        ),
        migrations.CreateModel(
            name="Integration",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "slug",
                    models.CharField(
                        help_text="Names its credentials: SENTINEL_READ_<SLUG> and SENTINEL_WRITE_<SLUG> in the environment.",
                        max_length=30,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[a-z][a-z0-9_]*\\Z", "Use lower-case letters, digits and underscores."
                            )
                        ],
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("kind", models.CharField(choices=secops.models.setup.adapter_choices, max_length=20)),
                ("url", models.CharField(blank=True, max_length=300, verbose_name="URL")),
                ("options", models.JSONField(blank=True, default=dict)),
                ("enabled", models.BooleanField(default=True)),
                (
                    "may_act",
                    models.BooleanField(
                        default=False, help_text="Tick to let the agent propose this system's actions."
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "default_permissions": ["add", "change", "view"],
            },
        ),
        migrations.CreateModel(
            name="ProtectedTarget",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[("ip", "Address or range"), ("host", "Host"), ("user", "User")], max_length=10
                    ),
                ),
                (
                    "pattern",
                    models.CharField(
                        help_text="An address or CIDR range; or a name, where * matches anything.", max_length=255
                    ),
                ),
                ("reason", models.CharField(max_length=200)),
            ],
            options={
                "ordering": ["kind", "pattern"],
            },
        ),
        migrations.CreateModel(
            name="ConsoleRecord",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(max_length=10)),
                ("name", models.CharField(max_length=100)),
                ("facts", models.JSONField()),
                ("logs", models.JSONField()),
                ("contained_by", models.CharField(blank=True, max_length=100)),
                ("writes", models.PositiveIntegerField(default=0)),
            ],
            options={
                "ordering": ["kind", "name"],
                "default_permissions": (),
                "constraints": [models.UniqueConstraint(fields=("kind", "name"), name="console_names_are_unique")],
            },
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("received_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("body", models.BinaryField()),
                ("problem", models.TextField(blank=True)),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="deliveries", to="secops.alertsource"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "deliveries",
                "default_permissions": ["view"],
            },
        ),
        migrations.CreateModel(
            name="RemediationPolicy",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "stopped",
                    models.BooleanField(
                        default=False, help_text="Nothing is approved or carried out. Undo still works."
                    ),
                ),
                (
                    "second_approver",
                    models.BooleanField(default=False, help_text="Whoever started a run may not approve its action."),
                ),
            ],
            options={
                "verbose_name_plural": "remediation policy",
                "default_permissions": ["change", "view"],
                "constraints": [models.CheckConstraint(condition=models.Q(("id", 1)), name="one_remediation_policy")],
            },
        ),
        migrations.CreateModel(
            name="Report",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("author", models.CharField(blank=True, help_text="The model, or empty for rules.", max_length=100)),
                (
                    "verdict",
                    models.CharField(
                        choices=[
                            ("true_positive", "True positive"),
                            ("false_positive", "False positive"),
                            ("benign", "Benign"),
                            ("insufficient_data", "Insufficient data"),
                        ],
                        max_length=20,
                    ),
                ),
                ("summary", models.TextField()),
                ("claims", models.JSONField()),
                ("options", models.JSONField()),
                ("refusal", models.TextField(blank=True, help_text="Why code dropped the action that was proposed.")),
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="report", to="agents.run"
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Alert",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("episode", models.CharField(max_length=64)),
                ("title", models.CharField(max_length=500)),
                ("description", models.TextField(blank=True)),
                (
                    "severity",
                    models.PositiveSmallIntegerField(
                        choices=[(1, "Info"), (2, "Low"), (3, "Medium"), (4, "High"), (5, "Critical")]
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[("open", "Open"), ("resolved", "Resolved"), ("closed", "Closed")],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("entities", models.JSONField(default=list)),
                ("labels", models.JSONField(default=dict)),
                (
                    "raw",
                    models.JSONField(default=dict, help_text="Its part of the first delivery, with secrets redacted."),
                ),
                ("events", models.PositiveIntegerField(default=1)),
                ("first_at", models.DateTimeField()),
                ("last_at", models.DateTimeField()),
                ("received_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("resolved_at", models.DateTimeField(blank=True, null=True)),
                ("seen", models.JSONField(default=list, editable=False, help_text="Digests of its latest events.")),
                ("awaits_triage", models.BooleanField(default=False)),
                (
                    "agent_verdict",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("true_positive", "True positive"),
                            ("false_positive", "False positive"),
                            ("benign", "Benign"),
                            ("insufficient_data", "Insufficient data"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "person_verdict",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("true_positive", "True positive"),
                            ("false_positive", "False positive"),
                            ("benign", "Benign"),
                            ("insufficient_data", "Insufficient data"),
                        ],
                        max_length=20,
                    ),
                ),
                ("closed_by", models.CharField(blank=True, max_length=200)),
                ("closing_note", models.TextField(blank=True)),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="alerts", to="secops.alertsource"
                    ),
                ),
                (
                    "delivery",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="secops.delivery",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "permissions": [
                    ("investigate_alert", "Can start an investigation"),
                    ("close_alert", "Can close an alert with a verdict"),
                    ("approve_action", "Can approve, reject and undo actions, and stop remediation"),
                ],
                "default_permissions": ["view"],
                "indexes": [
                    models.Index(fields=["episode"], name="alerts_by_episode"),
                    models.Index(fields=["status", "-severity", "-id"], name="alerts_worst_first"),
                    models.Index(
                        condition=models.Q(("awaits_triage", True)),
                        fields=["-severity", "-id"],
                        name="alerts_awaiting_triage",
                    ),
                    django.contrib.postgres.indexes.GinIndex(
                        fields=["entities"], name="alerts_by_entity", opclasses=["jsonb_path_ops"]
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Evidence",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveSmallIntegerField()),
                ("tool", models.CharField(max_length=100)),
                ("question", models.CharField(max_length=400)),
                ("failed", models.BooleanField(default=False)),
                ("summary", models.TextField()),
                ("data", models.JSONField(default=dict)),
                ("entities", models.JSONField(default=list, help_text="From structured fields only.")),
                ("hints", models.JSONField(default=list)),
                ("screenshot", models.BinaryField(blank=True, null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="evidence",
                        to="agents.run",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "evidence",
                "ordering": ["run_id", "number"],
                "default_permissions": (),
                "constraints": [models.UniqueConstraint(fields=("run", "number"), name="evidence_is_numbered_once")],
            },
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="evidence",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;",
                    hash="ee60a62466b4f85698c8361b8157262332d78947",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_append_only_fa014",
                    table="secops_evidence",
                    when="BEFORE",
                ),
            ),
        ),
    ]
