from django.db import migrations, models

import handoffs.models.fields


class Migration(migrations.Migration):
    dependencies = [
        ("handoffs", "0014_pauses"),
    ]

    operations = [
        migrations.AddField(
            model_name="project",
            name="floods",
            field=handoffs.models.fields.ExactJSONField(default=dict),
        ),
        migrations.AddField(
            model_name="project",
            name="open_cards",
            field=models.PositiveIntegerField(db_default=0, default=0),
        ),
    ]
