import subprocess
import sys

from django.db import transaction
from django.db.migrations.recorder import MigrationRecorder

from handrail.cli.setup import _has_unapplied_migrations
from tests.support.servers import clean_environment


def test_the_heavy_libraries_wait_until_they_are_used(tmp_path):
    areas = "handrail.accounts.urls, handrail.sso.urls, handrail.slack.urls, handrail.slack.direct"
    code = f"import django, sys; django.setup(); import {areas}; print(*sys.modules)"
    env = clean_environment(HANDRAIL_DATA=str(tmp_path), DJANGO_SETTINGS_MODULE="handrail.settings")
    loaded = set(subprocess.check_output([sys.executable, "-c", code], env=env, text=True).split())
    assert "handrail.sso.views" in loaded
    assert loaded & {"requests", "jwt", "fido2", "qrcode", "cryptography", "slack_sdk"} == set()


def test_a_migrated_database_is_known_as_such_and_one_missing_migration_is_noticed(db):
    assert not _has_unapplied_migrations()
    for app in ("handoffs", "otlp", "auth"):  # `otlp` names its own migration package
        with transaction.atomic():
            MigrationRecorder.Migration.objects.filter(app=app).latest("name").delete()
            assert _has_unapplied_migrations()
            transaction.set_rollback(True)
