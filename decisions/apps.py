from django.apps import AppConfig


class DecisionsConfig(AppConfig):
    name = "decisions"

    def ready(self) -> None:
        # These import models, which Django allows only once every app is loaded.
        from decisions.cards.sync import sync_task_cards
        from handoffs.db.originals import drop_unneeded
        from handoffs.db.transaction import AFTER_TASK_CHANGE

        if sync_task_cards not in AFTER_TASK_CHANGE:
            AFTER_TASK_CHANGE.extend([sync_task_cards, drop_unneeded])
