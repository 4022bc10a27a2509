from decisions.lifecycle import deadlines
from handrail.notifications import work
from tests.support.clients import later


def run_all(seconds=16):
    """Do the background work now, and again once messages have gathered."""
    deadlines.run_due()
    work.run_due()
    with later(seconds=seconds):
        work.run_due()
