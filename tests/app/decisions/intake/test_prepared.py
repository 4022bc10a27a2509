from decisions.intake.screening import Prepared, prepare
from decisions.intake.submission import submit
from handoffs.actors import Actor
from handoffs.document import Document


def test_a_handoff_that_a_program_prepares_itself_has_its_headline_and_vocabulary(project):
    agent = Actor("agent", "drafter")
    usual = prepare(project, Document(to="checker", allowed_next_action="Check the lease"), by=agent)

    handoff, _ = submit(project, Prepared(usual.screened, usual.reading), by=agent)

    assert (handoff.headline, handoff.vocabulary) == ("Check the lease", "check the lease")
