"""The second process in which a busy server reads batches."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from decisions.audit.verify import verify
from handrail.web.helper_process import HelperProcess
from tests.support.clients import ok
from tests.support.programs import eventually
from tests.support.servers import Server, handrail_after

pytestmark = pytest.mark.once


@pytest.fixture
def helper():
    started = HelperProcess(quiet_seconds=8)  # enough for the process to start on a busy machine
    assert started.call(os.getpid) != os.getpid()
    started._quiet_seconds = 1.5
    return started


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_it_answers_call_after_call_and_ends_when_none_come(helper):
    pid = helper.call(os.getpid)

    assert helper.call(os.getpid) == pid != os.getpid()
    assert helper.call(str.upper, "größe " * 400_000) == "GRÖSSE " * 400_000
    eventually(lambda: not psutil.pid_exists(pid))
    helper._quiet_seconds = 8
    assert helper.call(os.getpid) not in (pid, os.getpid())


@pytest.mark.parametrize("fail", [psutil.Process.kill, psutil.Process.suspend], ids=["dies", "hangs"])
def test_when_it_fails_the_caller_does_the_work_until_a_new_one_is_started(helper, caplog, fail):
    fail(psutil.Process(helper.call(os.getpid)))

    assert [helper.call(os.getpid) for _ in range(2)] == [os.getpid()] * 2
    assert caplog.text.count("The helper process failed") == 1
    eventually(lambda: helper.call(os.getpid) != os.getpid())


def test_an_error_in_the_function_reaches_the_caller(helper):
    with pytest.raises(ValueError, match="invalid literal"):
        helper.call(int, "many")


class Unreadable:
    def __reduce__(self):
        return int, ("many",)


def unreadable_result():
    return [Unreadable(), "the rest of the answer" * 10_000]


def test_after_an_answer_that_cannot_be_read_no_caller_gets_the_rest_of_it(helper):
    assert len(helper.call(unreadable_result)) == 2
    assert helper._process is None


def test_one_slow_call_does_not_hold_up_the_next(helper):
    slow = threading.Thread(target=helper.call, args=[time.sleep, 1])
    slow.start()
    eventually(helper._turn.locked)

    assert helper.call(os.getpid) == os.getpid()
    slow.join()


def test_a_server_starts_it_only_for_batches_that_overlap_and_leaves_none_behind(environment, project, agent):
    def send(name):
        items = [{"kind": "note", "task_ref": f"{name}-{n}", "summary": f"Looked up order {n}"} for n in range(100)]
        results = ok(agent.post("/handoffs/batch", {"items": items}, key=name))["items"]
        assert [each["handoff"]["task_ref"] for each in results] == [item["task_ref"] for item in items]

    with Server(environment, command=handrail_after("os.cpu_count = lambda: 2")) as server:
        agent.url, process = server.url, psutil.Process(server.process.pid)
        send("alone")
        assert process.children() == []

        with ThreadPoolExecutor(3) as threads:
            list(threads.map(send, "ABCDEF"))
        [helper] = process.children()
        assert "helper process failed" not in server.output
        server.process.kill()
        eventually(lambda: has_ended(helper))

    assert project.handoffs.count() == 700
    verify(project.pk)
