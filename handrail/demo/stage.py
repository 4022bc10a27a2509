"""Helpers for demo stories: the people and agents, and a clock that can be set in the past."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from decisions.intake import submission
from decisions.models import Decision, Review
from decisions.policy.saving import start_project
from decisions.proposals import proposals
from decisions.reviews.verdicts import VerdictInput, give_verdict
from handoffs import clock
from handoffs.actors import SYSTEM, Actor
from handoffs.models import Handoff, Role
from handoffs.parsing.documents import document_from
from handoffs.projects.management import give_role
from handrail.accounts import save_person

SLUG = "demo"
PEOPLE = {role: f"demo-{role}" for role in Role.values}
HOUR, DAY = 60, 24 * 60


def agent(name: str) -> Actor:
    return Actor("agent", name)


class Stage:
    def __init__(self) -> None:
        self.now = clock.now()
        self.people: dict[str, Actor] = {}
        with self.minutes_ago(21 * DAY):
            self.project = start_project(SLUG, name="Supplier contracts", by=SYSTEM)
            for role, name in PEOPLE.items():
                person = save_person(name)
                give_role(self.project, person, Role(role), by=SYSTEM)
                self.people[role] = person.as_actor()

    @contextmanager
    def minutes_ago(self, minutes: float) -> Iterator[None]:
        with clock.at(self.now - timedelta(minutes=minutes)):
            yield

    def time(self, minutes_ago: float) -> str:
        return clock.stamp(self.now - timedelta(minutes=minutes_ago))

    def send(self, when: float, task: str, sender: str, to: str = "", **fields: Any) -> Handoff:
        with self.minutes_ago(when):
            document = document_from({"task_ref": task, "to": to, **fields})
            return submission.submit(self.project, document, by=agent(sender))[0]

    def propose(self, when: float, by: Actor, text: str, **details: Any) -> Decision:
        with self.minutes_ago(when):
            return proposals.propose(self.project, text, by=by, **details)[0]

    def settle(self, when: float, role: str, subject: Handoff | Decision | Review, verdict: str, **said: Any) -> None:
        review = subject if isinstance(subject, Review) else subject.reviews.get(state="open")
        with self.minutes_ago(when):
            give_verdict(review, VerdictInput(verdict, review.digest, **said), by=self.people[role])


def conversation(*turns: tuple[str, Any]) -> dict[str, Any]:
    """Return a `run` with these turns as its context. A speaker is `user`, `assistant` or the name of a tool."""
    return {
        "context": [
            {"role": speaker, "text": said}
            if speaker in ("user", "assistant")
            else {"role": "tool", "name": speaker, "text": said if isinstance(said, str) else json.dumps(said)}
            for speaker, said in turns
        ]
    }
