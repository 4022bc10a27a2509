"""A coding agent's requests, as the hooks send them."""

from difflib import unified_diff

BEFORE = "".join(f"step_{number}()\n" for number in range(1, 21))
FIRST, SECOND = "retries = 30\nlog(card)\nsend()\n", "retries = 3\nlog(card)\nsend()\n"
RETRIES, LOG = 8, 9  # these two lines, as the diff's text numbers them. In the file they are lines 12 and 13.


def diff_of(new):
    after = BEFORE.replace("step_12()\n", new)
    content = "".join(unified_diff(BEFORE.splitlines(True), after.splitlines(True), "a/pay.py", "b/pay.py"))
    return {"path": "pay.py", "type": "diff", "content": content}


def edit(agent, new=FIRST, shown=None, **fields):
    arguments = {"file_path": "/work/pay.py", "old_string": "step_12()\n", "new_string": new}
    return agent.act("coder", "Edit", arguments, artifacts=[diff_of(shown or new)], **fields)
