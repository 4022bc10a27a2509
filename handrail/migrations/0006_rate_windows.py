from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("handrail", "0005_clear_free_space"),
    ]

    operations = [
        migrations.CreateModel(
            name="RateWindow",
            fields=[
                ("key_hash", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("ends_at", models.DateTimeField()),
                ("taken", models.PositiveBigIntegerField(default=0)),
            ],
        ),
    ]
