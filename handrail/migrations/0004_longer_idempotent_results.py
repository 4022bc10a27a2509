from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("handrail", "0003_form_submissions"),
    ]

    operations = [
        migrations.AlterField(
            model_name="idempotencykey",
            name="object_id",
            field=models.TextField(),
        ),
    ]
