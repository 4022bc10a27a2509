import django.db.models.deletion
from django.db import migrations, models

import handoffs.models.fields


class Migration(migrations.Migration):
    dependencies = [
        ("handoffs", "0008_indexes_for_long_histories"),
        ("otlp", "0002_exact_lookups"),
    ]

    operations = [
        migrations.AddField(
            model_name="span",
            name="shows_handoff",
            field=models.BooleanField(default=False),
        ),
        migrations.CreateModel(
            name="TraceCheck",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("trace_id", models.CharField(max_length=32)),
                ("last_at", models.DateTimeField()),
                ("due_at", models.DateTimeField(null=True)),
                ("reason", models.CharField(default="", max_length=20)),
                ("scope", models.TextField(default="")),
                ("agents", handoffs.models.fields.ExactJSONField(default=list)),
                ("folded_ref", models.TextField(default="")),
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
            options={
                "indexes": [
                    models.Index(condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="checks_due"),
                    models.Index(
                        condition=models.Q(("reason", ""), _negated=True),
                        fields=["project", "last_at"],
                        name="unread_traces",
                    ),
                    models.Index(fields=["last_at"], name="checks_by_age"),
                ],
                "constraints": [models.UniqueConstraint(fields=("project", "trace_id"), name="one_check_per_trace")],
            },
        ),
    ]
