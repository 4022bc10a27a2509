from typing import Any

from django.db import migrations

from handoffs.actions.keys import keys_of

_BATCH = 500


def index_actions(apps: Any, _: Any) -> None:
    """Index every stored action afresh. This uses today's `keys_of` on purpose, since cards look them up with it."""
    handoffs, action_key = apps.get_model("handoffs", "Handoff").objects, apps.get_model("handoffs", "ActionKey")
    action_key.objects.all().delete()
    for project in list(apps.get_model("handoffs", "Project").objects.values_list("pk", flat=True)):
        actions = handoffs.filter(project=project, kind="action", task__erased_at=None).exclude(status="incomplete")
        rows, last = actions.order_by("seq").values_list("seq", "pk", "task_id", "document", "outcome"), -1
        while batch := list(rows.filter(seq__gt=last)[:_BATCH]):
            action_key.objects.bulk_create(
                action_key(project_id=project, handoff_id=pk, seq=seq, key=key)
                for seq, pk, task, document, outcome in batch
                for key in _keys(task, document, outcome or {})
            )
            last = batch[-1][0]


def _keys(task: int, document: dict[str, Any], outcome: dict[str, Any]) -> set[str]:
    versions = [document.get("arguments"), *([outcome["arguments"]] if outcome.get("edited") else [])]
    return {key for arguments in versions for key in keys_of(document.get("tool", ""), arguments, task)}


class Migration(migrations.Migration):
    dependencies = [("handoffs", "0010_action_keys")]

    operations = [migrations.RunPython(index_actions, migrations.RunPython.noop)]
