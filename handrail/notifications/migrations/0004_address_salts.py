from django.db import migrations

import handoffs.encryption


class Migration(migrations.Migration):
    dependencies = [("notifications", "0003_encrypted_secrets")]

    operations = [
        migrations.AddField(
            model_name="destination",
            name="salt",
            field=handoffs.encryption.EncryptedTextField(db_default="", default=""),
        ),
    ]
