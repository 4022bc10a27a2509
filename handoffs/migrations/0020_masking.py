import django.db.models.deletion
from django.db import migrations, models

import handoffs.models.fields


class Migration(migrations.Migration):
    dependencies = [
        ("handoffs", "0019_retention"),
    ]

    operations = [
        migrations.AddField(
            model_name="file",
            name="sent_digest",
            field=models.CharField(db_default="", default="", max_length=64),
        ),
        migrations.AddField(
            model_name="project",
            name="masking",
            field=handoffs.models.fields.ExactJSONField(db_default={}, default=dict),
        ),
        migrations.AddField(
            model_name="project",
            name="masking_key",
            field=models.TextField(db_default="", default=""),
        ),
        migrations.CreateModel(
            name="OriginalValues",
            fields=[
                (
                    "handoff",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="handoffs.handoff",
                    ),
                ),
                ("encrypted", models.TextField()),
                ("expires_at", models.DateTimeField(null=True)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="handoffs.project",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="handoffs.task"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("expires_at__isnull", False)), fields=["expires_at"], name="originals_due"
                    )
                ],
            },
        ),
    ]
