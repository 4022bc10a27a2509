from django.db import migrations, models

import handoffs.encryption
from handoffs.db.encrypting_migration import encrypt_existing


class Migration(migrations.Migration):
    dependencies = [
        ("notifications", "0002_ways_and_devices"),
    ]

    operations = [
        migrations.AddField(
            model_name="device",
            name="push_key_id",
            field=models.PositiveIntegerField(db_default=1, default=1),
        ),
        migrations.AlterField(
            model_name="destination",
            name="old_secret",
            field=handoffs.encryption.EncryptedTextField(default=""),
        ),
        migrations.AlterField(
            model_name="destination",
            name="secret",
            field=handoffs.encryption.EncryptedTextField(default=""),
        ),
        migrations.AlterField(
            model_name="destination",
            name="url",
            field=handoffs.encryption.EncryptedTextField(default=""),
        ),
        migrations.AlterField(
            model_name="device",
            name="auth",
            field=handoffs.encryption.EncryptedTextField(),
        ),
        migrations.AlterField(
            model_name="device",
            name="endpoint",
            field=handoffs.encryption.EncryptedTextField(),
        ),
        migrations.AlterField(
            model_name="device",
            name="p256dh",
            field=handoffs.encryption.EncryptedTextField(),
        ),
        migrations.AlterField(
            model_name="pushkey",
            name="secret",
            field=handoffs.encryption.EncryptedTextField(),
        ),
        encrypt_existing("notifications.Destination", "url", "secret", "old_secret"),
        encrypt_existing("notifications.Device", "endpoint", "p256dh", "auth"),
        encrypt_existing("notifications.PushKey", "secret"),
    ]
