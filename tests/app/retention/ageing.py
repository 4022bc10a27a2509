"""Letting time pass, and pruning."""

from datetime import timedelta

from decisions.lifecycle import deadlines
from decisions.retention import selection
from decisions.retention.pacing import Pace
from handoffs import clock
from handoffs.actors import COMMAND_LINE
from handoffs.models import Project
from handrail.audit import retention
from handrail.connect import refusals
from tests.app.audit.story import WORD, tell_story
from tests.support.clients import later, ok


def prune(days=30, slug="support"):
    """Prune what has been idle for so many days, as of this process's clock."""
    project, before = Project.objects.get(slug=slug), clock.now() - timedelta(days=days)
    return retention.prune(project, selection.idle_tasks(project, before), before, by=COMMAND_LINE, pace=Pace())


def tell_whole_story(agent, admin, word=WORD):
    """Tell the story 40 days ago, and settle all that it leaves open."""
    with later(days=-40):
        story = tell_story(agent, admin, word, in_tool_names=False)  # Pruning keeps those.
        for action in (story.doubted, story.started):
            ok(agent.result(action, result={word: word}))
        for decision in agent.items("/decisions", status="approved"):
            ok(admin.post(f"/decisions/{decision['ref']}/withdraw", {"reason": f"{word} no longer"}))
        while cards := agent.cards():
            if cards[0]["kind"] == "loop":
                admin.verdict(cards[0], "answer", answer=f"{word} go on")
            elif cards[0]["kind"] == "question":
                admin.verdict(cards[0], "answer", answer=f"{word} thus")
            else:
                admin.reject(cards[0], reason=f"{word} no")
    with later(days=-38):
        deadlines.run_due()
        refusals.save()
    return story
