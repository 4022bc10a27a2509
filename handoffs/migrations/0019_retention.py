from django.db import migrations, models

import handoffs.models.fields


class Migration(migrations.Migration):
    dependencies = [
        ("handoffs", "0018_push_content"),
    ]

    operations = [
        migrations.AddField(
            model_name="project",
            name="keep_days",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="task",
            name="hold",
            field=handoffs.models.fields.ExactJSONField(null=True),
        ),
        migrations.AddField(
            model_name="task",
            name="pruned_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="task",
            name="pruned_seq",
            field=models.PositiveBigIntegerField(db_default=0, default=0),
        ),
    ]
