"""Add what `handrail.search.combined` keeps: the id of each entry's copy, and how far each project has been copied."""

from typing import Any

from django.db import migrations


def create(_: Any, editor: Any) -> None:
    editor.execute("CREATE TABLE handrail_search_copies (copy_id bigint PRIMARY KEY, entry_id bigint NOT NULL UNIQUE)")
    editor.execute("ALTER TABLE handrail_search_progress ADD COLUMN uncopied bigint")


def drop(_: Any, editor: Any) -> None:
    editor.execute("DELETE FROM handrail_search_words WHERE rowid IN (SELECT copy_id FROM handrail_search_copies)")
    editor.execute("DROP TABLE handrail_search_copies")
    editor.execute("ALTER TABLE handrail_search_progress DROP COLUMN uncopied")


class Migration(migrations.Migration):
    dependencies = [("search", "0002_more_subjects")]
    operations = [migrations.RunPython(create, drop)]
