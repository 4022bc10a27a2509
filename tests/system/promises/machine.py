"""What the state machines share: a project that is rolled back after each run, and a seeded driver."""

import os
from contextlib import ExitStack
from datetime import timedelta
from functools import partialmethod

from django.db import transaction
from hypothesis import Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, run_state_machine_as_test

from decisions.policy.saving import start_project
from handoffs import clock
from handoffs.actors import COMMAND_LINE
from handoffs.errors import Refused
from handoffs.models import Event

IS_LONG = os.environ.get("FAULTS") == "long"
ANY = st.sampled_from(range(6))  # picks one of the latest few of something


def pick(items, index):
    return items[-1 - index % len(items)]


def attempt(write, *arguments, **options):
    """The write's result, or None if it was refused, in which case nothing of it may remain."""
    events = Event.objects.count()
    try:
        return write(*arguments, **options)
    except Refused:
        assert Event.objects.count() == events, "promise 3: a refused write left something behind"
        return None


def always(answer):
    """For planting a fault: replaces a function with one that gives this answer and does nothing else."""
    return lambda real: lambda *arguments, **options: answer


class Machine(RuleBasedStateMachine):
    EXAMPLES, STEPS = 20, 16

    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        self.stack.enter_context(transaction.atomic())
        self.project = start_project("ours", by=COMMAND_LINE)

    def teardown(self):
        transaction.set_rollback(True)
        self.stack.close()

    def let_pass(self, **time):
        self.stack.enter_context(clock.at(clock.now() + timedelta(**time)))

    @classmethod
    def limited_to(cls, *moves):
        """The machine with only these moves, which finds a planted fault sooner.

        With `FAULTS=long` it keeps them all.
        """
        if IS_LONG:
            return cls
        every = [each.function.__name__ for each in cls.setup_state().rules]
        assert set(moves) <= set(every)
        # Wrapped, the others are no longer rules, but can still be called as steps of these.
        others = {name: partialmethod(getattr(cls, name)) for name in every if name not in moves}
        return type(cls.__name__, (cls,), {**others, "EXAMPLES": 60, "STEPS": 5})

    @classmethod
    def drive(cls):
        options = settings(
            max_examples=cls.EXAMPLES * (10 if IS_LONG else 1),
            stateful_step_count=cls.STEPS,
            phases=[Phase.generate],
            report_multiple_bugs=False,
        )
        run_state_machine_as_test(seed(int(os.environ.get("FAULTS_SEED", 2026)))(lambda: cls()), settings=options)
