from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("audit", "0001_initial"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                models.Func("subject", models.Value(":"), 1, function="split_part", output_field=models.TextField()),
                models.F("id"),
                name="entries_by_kind",
            ),
        ),
    ]
