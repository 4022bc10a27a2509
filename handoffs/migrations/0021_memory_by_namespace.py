from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("handoffs", "0020_masking")]

    operations = [
        migrations.AddIndex(
            model_name="memoryversion",
            index=models.Index(fields=["project", "is_latest", "namespace", "seq"], name="memory_by_namespace"),
        ),
    ]
