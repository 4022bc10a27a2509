from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("handoffs", "0022_indexes_for_pages"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="constraint",
            index=models.Index(
                models.F("task"),
                models.Func("text", template="substr(%(expressions)s, 1, 100)"),
                name="constraints_by_text",
            ),
        ),
        migrations.AddIndex(
            model_name="constraint",
            index=models.Index(
                condition=models.Q(("lifted_at__isnull", False)), fields=["task", "lifted_at"], name="lifted"
            ),
        ),
    ]
