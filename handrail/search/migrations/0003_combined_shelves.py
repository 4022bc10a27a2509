"""Record how far each project's entries have been copied to the combined shelves. NULL means that none has been."""

from typing import Any

from django.db import migrations


def add_column(_: Any, editor: Any) -> None:
    editor.execute("ALTER TABLE handrail_search_progress ADD COLUMN uncopied bigint")


def drop_column(_: Any, editor: Any) -> None:
    editor.execute("ALTER TABLE handrail_search_progress DROP COLUMN uncopied")


class Migration(migrations.Migration):
    dependencies = [("search", "0002_more_subjects")]
    operations = [migrations.RunPython(add_column, drop_column)]
