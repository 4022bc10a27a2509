import subprocess

import pytest

from decisions.audit.verify import Head
from decisions.models import Verdict
from handoffs.models import Project
from tests.support.servers import HANDRAIL


@pytest.mark.once
def test_the_command_names_each_projects_first_break(environment, project, agent, admin, outsider):
    admin.approve(agent.hand_off())
    intact = Head.of(Project.objects.get(slug="other"))
    Verdict.objects.update(reason="Never said")

    heads = ["--head", str(intact), "--head", f"gone:1:{'0' * 64}"]
    done = subprocess.run([*HANDRAIL, "verify", *heads], env=environment, capture_output=True, text=True)

    gone, other, support = done.stdout.splitlines()
    assert done.returncode == 1
    assert gone.startswith("gone: BROKEN.")
    assert other == f"other: intact. Its head is {intact}"
    assert support.startswith(f"support: BROKEN. Verdict {Verdict.objects.get().pk} on review")
