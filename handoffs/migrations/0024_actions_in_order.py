from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("handoffs", "0023_constraints_by_text"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="handoff",
            index=models.Index(
                condition=models.Q(("kind", "action")), fields=["project", "seq"], name="actions_in_order"
            ),
        ),
    ]
