from django.db import migrations

import handoffs.encryption
from handoffs.db.encrypting_migration import encrypt_existing


class Migration(migrations.Migration):
    dependencies = [
        ("slack", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="app",
            name="app_token",
            field=handoffs.encryption.EncryptedTextField(default=""),
        ),
        migrations.AlterField(
            model_name="app",
            name="bot_token",
            field=handoffs.encryption.EncryptedTextField(default=""),
        ),
        encrypt_existing("slack.App", "bot_token", "app_token"),
    ]
