"""Brings the database's tables up to date."""

from importlib import import_module
from importlib.util import find_spec
from pkgutil import iter_modules

from django.apps import apps
from django.core.management import call_command
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

# The functions that create the tables which are not models. A test compares the result with that of the migrations.
_OTHER_TABLES = (
    ("handrail.migrations.0002_cache_table", "create_cache_table"),
    ("handrail.search.migrations.0001_initial", "create"),
    ("handrail.search.migrations.0003_combined_shelves", "create"),
)


def is_up_to_date() -> bool:
    return set(_migrations()) <= MigrationRecorder(connection).applied_migrations().keys()


def bring_up_to_date() -> None:
    """The caller must hold the migration lock."""
    applied = MigrationRecorder(connection).applied_migrations()
    if not applied:
        create_tables()
        emit_post_migrate_signal(0, False, connection.alias)
    elif any(migration not in applied for migration in _migrations()):
        call_command("migrate", verbosity=0, skip_checks=True)


def create_tables() -> None:
    """Give an empty database today's tables in one transaction, and record every migration as applied.

    Running the migrations one by one gives the same tables, but takes several times as long.
    """
    recorder, final = MigrationRecorder(connection), MigrationLoader(None).project_state().apps
    recorder.ensure_schema()
    with connection.schema_editor() as editor:
        for model in final.get_models():
            if model._meta.managed and not model._meta.proxy:
                editor.create_model(model)
        for module, function in _OTHER_TABLES:
            getattr(import_module(module), function)(final, editor)
        for app, name in _migrations():
            recorder.record_applied(app, name)


def _migrations() -> list[tuple[str, str]]:
    """List the migrations by their files, which is quicker than importing them."""
    found = []
    for app in apps.get_app_configs():
        package, _ = MigrationLoader.migrations_module(app.label)
        if package and (spec := find_spec(package)):
            found += [(app.label, module.name) for module in iter_modules(spec.submodule_search_locations or ())]
    return found
