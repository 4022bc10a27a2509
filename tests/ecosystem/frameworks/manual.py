"""The snippets on each Python framework's page, run as they stand there.

A framework's test class inherits its page's tests, so that they use the process which has imported it already.
`scenarios/ADAPTER_manual.py` gives a snippet the names that it assumes.
"""

import json
import re

import pytest

from tests.ecosystem.frameworks.driving import hand_off, refund
from tests.support.manual import snippets

SCRIPT = {"triage": [hand_off("billing")], "billing": [refund()]}
EDITED = {"order": "A-7", "amount": 40}
LATER = "# Later, in any process:\n"


class Manual:
    script, last_words = SCRIPT, "billing is done"

    @pytest.fixture
    def code(self):
        connecting, pausing = snippets(self.adapter.replace("_", "-"), "python")
        return {"connect": connecting} | self.parts_of(pausing)

    def parts_of(self, pausing):
        return dict(zip(["pause", "resume"], pausing.split(LATER), strict=True))

    @pytest.fixture
    def part(self, play, code):
        """Start a part of the page in a new process."""
        return lambda name, script=None: play(
            scenario=f"{self.adapter}_manual", part=name, code=code[name], script=script or {}
        )

    def test_the_manuals_first_snippet_holds_the_transfer_and_the_refund(self, part, reviewer):
        run = part("connect", self.script)

        transfer = run.card(reviewer)
        assert len(run.events("model")) == 1
        reviewer.approve(transfer)
        action = run.card(reviewer)
        assert run.refunds == []
        reviewer.approve(action, edit={"arguments": EDITED})

        assert (run.finish(), run.refunds) == (self.last_words, [EDITED])
        handoffs = reviewer.items("/handoffs", task=self.task)
        assert [(each["kind"], each["from"], each["status"]) for each in handoffs] == [
            ("transfer", "triage", "approved"),
            ("action", "billing", "approved"),
        ]

    def approve_and_resume(self, part, reviewer):
        reviewer.approve(*reviewer.cards(), edit={"arguments": EDITED})
        run = part("resume")
        assert (run.finish(), run.refunds) == (self.last_words, [EDITED])


def pending(api):
    [handoff] = api.items("/handoffs", status="pending")
    return handoff


class AdkManual(Manual):
    task = "chat-1"  # the session's id

    def parts_of(self, pausing):
        return {"pause": pausing, "resume": pausing}

    def test_the_manuals_pause_goes_on_only_after_the_verdict(self, part, reviewer, routing):
        paused = part("pause", SCRIPT)

        paused.finish()
        assert str([pending(reviewer)["url"]]) in paused.log.splitlines()
        assert (paused.refunds, len(paused.calls("billing"))) == ([], 1)
        self.approve_and_resume(part, reviewer)


class AutoGenManual(Manual):
    task = "SUP-7"

    def test_the_manuals_pause_goes_on_only_after_the_verdict(self, part, reviewer, routing):
        paused = part("pause", SCRIPT)
        assert (paused.finish(), paused.refunds) == ([pending(reviewer)["url"]], [])

        early = part("resume")

        early.finish()
        assert (early.events("model"), early.refunds) == ([], [])
        self.approve_and_resume(part, reviewer)


class LangGraphManual(Manual):
    task = "chat-1"  # the thread's id
    script, last_words = {"model": [hand_off("billing"), refund()]}, "model is done"

    def test_the_manuals_pause_goes_on_only_after_the_verdict(self, part, code, reviewer):
        shown = json.loads(re.search(r"# (\{.*\})", code["pause"])[1])

        value = part("pause", {"model": [refund()]}).finish()
        early = part("resume")

        handoff = pending(reviewer)
        assert value == shown | {"handoff": handoff["id"], "url": handoff["url"]}
        assert (early.finish(), early.refunds) == (value, [])
        self.approve_and_resume(part, reviewer)


class OpenAIAgentsManual(Manual):
    task = "SUP-14"

    def test_the_manuals_pause_goes_on_only_after_the_verdict(self, part, reviewer, routing):
        waiting = part("pause", SCRIPT).finish()
        early = part("resume")

        assert waiting == [pending(reviewer)["id"]]
        assert (early.finish(), early.refunds) == (waiting, [])
        self.approve_and_resume(part, reviewer)
