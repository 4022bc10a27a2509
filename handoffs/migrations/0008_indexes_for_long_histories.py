from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("handoffs", "0007_exact_keys"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="handoff",
            name="handoffs_by_fingerprint",
        ),
        migrations.RemoveIndex(
            model_name="handoff",
            name="handoffs_by_status",
        ),
        migrations.AddIndex(
            model_name="handoff",
            index=models.Index(
                condition=models.Q(
                    ("status", "pending"), ("status", "rejected"), ("due_at__isnull", False), _connector="OR"
                ),
                fields=["project", "fingerprint", "task"],
                name="repeatable",
            ),
        ),
        migrations.AddIndex(
            model_name="handoff",
            index=models.Index(fields=["project", "status", "seq"], name="handoffs_listed_by_status"),
        ),
        migrations.AddIndex(
            model_name="handoff",
            index=models.Index(fields=["task", "status", "kind", "number"], name="handoffs_by_status_and_kind"),
        ),
        migrations.AddIndex(
            model_name="handoff",
            index=models.Index(
                condition=models.Q(("kind", "transfer"), ("observed", True)),
                fields=["task", "occurred_at", "number"],
                name="observed",
            ),
        ),
        migrations.AddIndex(
            model_name="handoff",
            index=models.Index(
                condition=models.Q(("turn_id", ""), _negated=True), fields=["task", "turn_id"], name="turns"
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(fields=["project", "id"], name="tasks_in_order"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(fields=["project", "state", "id"], name="tasks_listed_by_state"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(fields=["project", "state", "-updated_at"], name="tasks_by_state"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("loop__isnull", False)), fields=["project", "-updated_at"], name="looping"
            ),
        ),
    ]
