import django.db.models.deletion
import django.utils.timezone
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Approval",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("action", models.CharField(max_length=60)),
                ("target", models.CharField(max_length=255)),
                ("parameters", models.JSONField(default=dict)),
                ("system", models.CharField(help_text="Where the action would be performed.", max_length=100)),
                (
                    "system_digest",
                    models.CharField(help_text="Of that system's configuration when proposed.", max_length=64),
                ),
                ("expires_at", models.DateTimeField()),
                ("digest", models.CharField(max_length=64)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("approved", "Approved"),
                            ("rejected", "Rejected"),
                            ("expired", "Expired"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("decided_by", models.CharField(blank=True, max_length=200)),
                ("decided_at", models.DateTimeField(blank=True, null=True)),
                ("reason", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "ordering": ["id"],
                "default_permissions": ["view"],
            },
        ),
        migrations.CreateModel(
            name="Action",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "tag",
                    models.UUIDField(help_text="Sent with the action, so that it can be found again.", unique=True),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("attempting", "Attempting"),
                            ("verified", "Verified"),
                            ("failed", "Failed"),
                            ("unknown", "Unknown"),
                            ("undone", "Undone"),
                        ],
                        default="attempting",
                        max_length=10,
                    ),
                ),
                ("detail", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ended_at", models.DateTimeField(blank=True, null=True)),
                (
                    "approval",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="attempt", to="agents.approval"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "default_permissions": ["view"],
            },
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(max_length=30)),
                ("subject", models.CharField(help_text="The audit chain that this run writes to.", max_length=120)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("waiting", "Waiting for approval"),
                            ("finished", "Finished"),
                            ("failed", "Failed"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("queue", models.CharField(help_text="Whose turn it is to advance the run.", max_length=30)),
                ("input", models.JSONField(default=dict)),
                ("decision", models.CharField(blank=True, max_length=30)),
                ("summary", models.TextField(blank=True)),
                ("started_by", models.CharField(max_length=200)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("due_at", models.DateTimeField(help_text="When the sweep next nudges a worker.")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ended_at", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "ordering": ["id"],
                "default_permissions": ["view"],
                "indexes": [
                    models.Index(fields=["subject", "id"], name="runs_of_subject"),
                    models.Index(fields=["kind", "created_at"], name="recent_runs"),
                    models.Index(
                        condition=models.Q(("status__in", ["queued", "running"])),
                        fields=["due_at"],
                        name="runs_to_sweep",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("status__in", ["queued", "running", "waiting"])),
                        fields=("subject", "kind"),
                        name="one_open_run",
                    )
                ],
            },
        ),
        migrations.AddField(
            model_name="approval",
            name="run",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="approvals", to="agents.run"
            ),
        ),
        migrations.CreateModel(
            name="Step",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("position", models.PositiveSmallIntegerField()),
                ("node", models.CharField(max_length=30)),
                ("inputs", models.JSONField()),
                ("output", models.JSONField()),
                ("reasoning", models.TextField()),
                ("confidence", models.FloatField(blank=True, null=True)),
                (
                    "source",
                    models.CharField(
                        choices=[("code", "Code"), ("model", "Model"), ("rules", "Rules")],
                        help_text="Whose conclusion stands. Rules stand in for a model that was absent, failed or was overruled.",
                        max_length=10,
                    ),
                ),
                ("model", models.CharField(blank=True, help_text="The model that was asked, if any.", max_length=100)),
                ("fallback_reason", models.TextField(blank=True)),
                ("overruled", models.BooleanField(default=False)),
                ("raw_output", models.TextField(blank=True)),
                ("tokens_in", models.PositiveIntegerField(default=0)),
                ("tokens_out", models.PositiveIntegerField(default=0)),
                ("cost_usd", models.FloatField(default=0, help_text="At the prices in the settings.")),
                ("duration_ms", models.PositiveIntegerField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="steps",
                        to="agents.run",
                    ),
                ),
            ],
            options={
                "ordering": ["run_id", "position"],
                "default_permissions": ["view"],
            },
        ),
        migrations.AddConstraint(
            model_name="approval",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status", "pending")), fields=("run",), name="one_pending_approval"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="approval",
            trigger=pgtrigger.compiler.Trigger(
                name="proposal_is_fixed",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."id" IS DISTINCT FROM (NEW."id") OR OLD."run_id" IS DISTINCT FROM (NEW."run_id") OR OLD."action" IS DISTINCT FROM (NEW."action") OR OLD."target" IS DISTINCT FROM (NEW."target") OR OLD."parameters" IS DISTINCT FROM (NEW."parameters") OR OLD."system" IS DISTINCT FROM (NEW."system") OR OLD."system_digest" IS DISTINCT FROM (NEW."system_digest") OR OLD."expires_at" IS DISTINCT FROM (NEW."expires_at") OR OLD."digest" IS DISTINCT FROM (NEW."digest") OR OLD."created_at" IS DISTINCT FROM (NEW."created_at"))',
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="3965513a18bd7ef4596d1e0bcfb9ca5ed112b385",
                    operation="UPDATE",
                    pgid="pgtrigger_proposal_is_fixed_caee3",
                    table="agents_approval",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="approval",
            trigger=pgtrigger.compiler.Trigger(
                name="decided_once",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition="WHEN (NOT (OLD.\"status\" = 'pending'))",
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="5d6ae5b59f41e7ef68f8ada18a1ae2ee9ea0089f",
                    operation="UPDATE",
                    pgid="pgtrigger_decided_once_178e3",
                    table="agents_approval",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddIndex(
            model_name="step",
            index=models.Index(
                condition=models.Q(("cost_usd__gt", 0)), fields=["created_at"], name="steps_that_cost_money"
            ),
        ),
        migrations.AddConstraint(
            model_name="step",
            constraint=models.UniqueConstraint(fields=("run", "position"), name="a_step_happens_once"),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="step",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;",
                    hash="9541efa0113b602a8ed67f0d986b1154fdec2c7e",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_append_only_816fc",
                    table="agents_step",
                    when="BEFORE",
                ),
            ),
        ),
    ]
