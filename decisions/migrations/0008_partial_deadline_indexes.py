from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("decisions", "0007_suggested_rules"),
        ("handoffs", "0017_suggested_rules"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="review",
            name="reviews_expiring",
        ),
        migrations.RemoveIndex(
            model_name="review",
            name="reviews_escalating",
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("expires_at__isnull", False)),
                fields=["state", "expires_at"],
                name="reviews_expiring",
            ),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("escalates_at__isnull", False)),
                fields=["state", "escalates_at"],
                name="reviews_escalating",
            ),
        ),
    ]
