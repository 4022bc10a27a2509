"""The demo project. It is created through the same functions as any real project."""

from django.db import transaction

from handoffs.actors import SYSTEM
from handoffs.errors import Conflict
from handoffs.models import Person, Project
from handoffs.projects.keys import create_key
from handrail.accounts import find_person
from handrail.demo import stories
from handrail.demo.stage import PEOPLE, SLUG, Stage

FIRST_HANDOFF = {
    "from": "researcher",
    "to": "writer",  # on a route with no contract, so that these few fields are enough
    "next_action": "Draft the reply",
    "sources": "ticket 482",
}


def open_demo() -> tuple[Person, str]:
    """Create the demo project if it does not exist. Return its admin and a new agent key."""
    with transaction.atomic():
        project = Project.objects.filter(slug=SLUG).first()
        if project is None and not any(find_person(name) for name in PEOPLE.values()):
            project = stories.play(Stage())
        made = project.events.filter(seq=1).first() if project else None
        # The demo's sign-in link must never open a real project or account that happens to have the same name.
        if project is None or made is None or made.actor != SYSTEM.as_json():
            raise Conflict("demo_taken", "The demo's names are in use here. Give it a folder of its own with --data.")
        return Person.objects.get(username=PEOPLE["admin"]), create_key(project, by=SYSTEM)
