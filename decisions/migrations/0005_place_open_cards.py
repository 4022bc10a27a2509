from typing import Any

from django.db import migrations

from decisions.cards.placing import place

_BATCH = 500


def place_open_cards(apps: Any, _: Any) -> None:
    """This uses today's `place` on purpose, since the inbox orders these cards among new ones."""
    projects, reviews = apps.get_model("handoffs", "Project").objects, apps.get_model("decisions", "Review").objects
    for project in list(projects.values_list("pk", flat=True)):
        cards, last = reviews.filter(project=project, state="open").select_related("handoff").order_by("seq"), -1
        while batch := list(cards.filter(seq__gt=last)[:_BATCH]):
            for card in batch:
                place(card)
            reviews.bulk_update(batch, ["agent", "likeness", "rank"])
            last = batch[-1].seq
        projects.filter(pk=project).update(open_cards=cards.count())


class Migration(migrations.Migration):
    dependencies = [("decisions", "0004_inbox_places")]

    operations = [migrations.RunPython(place_open_cards, migrations.RunPython.noop)]
