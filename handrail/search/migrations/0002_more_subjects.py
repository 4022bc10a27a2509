"""Empty the index, which then refills from the records.

An entry's id now has room for more subjects, and numbers are also indexed without their separators. The tables are
made again, because deleted entries would leave their words behind.
"""

from importlib import import_module
from typing import Any

from django.db import migrations


def start_again(apps: Any, editor: Any) -> None:
    first = import_module("handrail.search.migrations.0001_initial")
    first.drop(apps, editor)
    first.create(apps, editor)


class Migration(migrations.Migration):
    dependencies = [("search", "0001_initial")]
    operations = [migrations.RunPython(start_again, start_again)]
