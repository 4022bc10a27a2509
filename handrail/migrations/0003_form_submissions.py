from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("handrail", "0002_cache_table"),
    ]

    operations = [
        migrations.CreateModel(
            name="FormSubmission",
            fields=[
                ("key", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("answer", models.TextField(default="")),
                ("sent_at", models.DateTimeField(db_index=True)),
            ],
        ),
    ]
