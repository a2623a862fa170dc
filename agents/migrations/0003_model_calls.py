from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0002_checkpoints"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="step",
            index=models.Index(
                condition=models.Q(("model", ""), _negated=True), fields=["created_at"], name="model_calls"
            ),
        ),
    ]
