import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import handoffs.models.fields


class Migration(migrations.Migration):
    dependencies = [
        ("decisions", "0003_spot_checks"),
        ("handoffs", "0015_inbox_places"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="FloodRejection",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("agent", models.TextField()),
                ("actor", handoffs.models.fields.ExactJSONField()),
                ("reason", models.TextField()),
                ("shown_seq", models.PositiveBigIntegerField()),
                ("done_seq", models.PositiveBigIntegerField(default=0)),
            ],
        ),
        migrations.AddField(
            model_name="review",
            name="agent",
            field=models.TextField(db_default="", default=""),
        ),
        migrations.AddField(
            model_name="review",
            name="likeness",
            field=models.CharField(db_default="", default="", max_length=16),
        ),
        migrations.AddField(
            model_name="review",
            name="rank",
            field=models.BigIntegerField(db_default=0, default=0),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("state", "open")), fields=["project", "agent", "seq"], name="open_by_agent"
            ),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("state", "open")),
                fields=[
                    "project",
                    "state",
                    "seq",
                    "role",
                    "rank",
                    "agent",
                    "likeness",
                    "expires_at",
                    "escalated_at",
                    "assignee",
                    "id",
                ],
                name="open_in_inbox",
            ),
        ),
        migrations.AddField(
            model_name="floodrejection",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="flood_rejections", to="handoffs.project"
            ),
        ),
    ]
