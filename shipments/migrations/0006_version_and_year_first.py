from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("shipments", "0005_contacts_and_speed"),
    ]

    operations = [
        migrations.AddField(
            model_name="assignment",
            name="version",
            field=models.BigIntegerField(
                db_default=0, help_text="Goes up whenever this or its shipment may have changed."
            ),
        ),
        migrations.AlterField(
            model_name="loggerfile",
            name="date_order",
            field=models.CharField(
                blank=True, choices=[("dmy", "Day first"), ("mdy", "Month first"), ("ymd", "Year first")], max_length=3
            ),
        ),
    ]
