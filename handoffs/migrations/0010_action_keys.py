import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("handoffs", "0009_files")]

    operations = [
        migrations.CreateModel(
            name="ActionKey",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=32)),
                ("seq", models.PositiveBigIntegerField()),
                (
                    "handoff",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="handoffs.handoff"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="handoffs.project",
                    ),
                ),
            ],
            options={"indexes": [models.Index(fields=["project", "key", "seq"], name="actions_by_key")]},
        ),
    ]
