from functools import partial

from decisions.audit.verify import verify
from tests.support.races import at_once


def test_a_real_server_groups_the_handoffs_that_wait(server, project, agent):
    def work(n):
        return [agent.act(arguments={"step": step}, task_ref=f"T{n}", key=f"{n} {step}") for step in range(8)]

    answers = [each for some in at_once(*(partial(work, n) for n in range(12))) for each in some]

    assert sorted(each["id"] for each in answers) == sorted(each["id"] for each in agent.items("/handoffs"))
    assert len({each["created_at"] for each in answers}) < len(answers)  # Those of a group are given one time.
    verify(project.pk)
