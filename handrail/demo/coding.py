"""Coding agents at work: an edit that returns after comments on its lines, a plan, and a command."""

from difflib import unified_diff
from typing import Any

from handoffs.compare.patches import lines_of
from handoffs.models import Handoff
from handrail.demo.stage import Stage, conversation

FOLDER, PATH = "/srv/supplier-portal", "portal/payments.py"
HEAD = '''\
"""Send approved invoices to the bank."""

import logging
import time

from portal import bank
from portal.models import Invoice

log = logging.getLogger(__name__)


def pay(invoice: Invoice) -> str:
    """Pay an invoice, and return the bank's reference."""
    order = bank.Order(invoice.iban, invoice.amount, invoice.currency)
'''
TAIL = """\
    invoice.mark_paid(receipt.reference)
    return receipt.reference
"""
ORIGINAL = "    receipt = bank.send(order)\n"
FIRST_TRY = """\
    retries = 30
    for attempt in range(retries):
        try:
            receipt = bank.send(order)
            break
        except bank.Timeout:
            log.warning("The bank timed out on %s", invoice.iban)
            time.sleep(2**attempt)
    else:
        raise bank.Unavailable(invoice.number)
"""
SECOND_TRY = FIRST_TRY.replace("30", "3").replace("send(order)", 'send(order, idempotency_key=f"pay-{invoice.number}")')
COMMENTS = {
    "+    retries = 30": "Three is enough. With this back-off, thirty tries would take years.",
    "+            receipt = bank.send(order)": "A timeout may still have paid. Send an idempotency key.",
    '+            log.warning("The bank timed out on %s", invoice.iban)': "Log the invoice number, not the account.",
}
PLAN = """\
# Move invoice files to object storage

The portal keeps 41,000 invoice PDFs on its own disk, which is **88% full**.

## Steps

1. Add a `storage_key` column to `Invoice`. It stays empty until a file has been copied.
2. Write new uploads to both places, and read from the bucket when there is a key.
3. Copy the old files in batches of 500, and compare each checksum.
4. Delete the local files as soon as the copy has finished.

```python
def open_pdf(invoice):
    return bucket.open(invoice.storage_key) if invoice.storage_key else open(invoice.path, "rb")
```

## Risks

| Risk | What limits it |
|---|---|
| A copy is cut short | The key is saved only after the checksum matches |
| The bucket is unreachable | Uploads still reach the disk until step 4 |
"""


def story(stage: Stage) -> None:
    first = _edit(stage, 34, FIRST_TRY, goal="Retry a payment when the bank times out")
    lines = lines_of(first.doc.artifacts[0].content)
    comments = [{"artifact": PATH, "line": lines.index(line) + 1, "text": text} for line, text in COMMENTS.items()]
    stage.settle(21, "reviewer", first, "reject", comments=comments)
    asked = ("user", "Last night's payment run stopped at the first timeout. Make it retry.")
    _edit(stage, 2.5, SECOND_TRY, run=conversation(asked, ("assistant", "I have cut the retries, and added a key.")))

    plan = {"path": "plan.md", "type": "markdown", "content": PLAN}
    goal = "Free the portal's disk"
    _ask(stage, 2, "DEV-32", "invoice-storage", "ExitPlanMode", {"plan": PLAN}, artifacts=[plan], goal=goal)

    command = {"command": "./manage.py migrate invoices 0042 --database staging"}
    _ask(stage, 1.5, "DEV-33", "vat-column", "Bash", command, goal="Store each invoice's VAT separately")


def _edit(stage: Stage, when: float, new: str, **fields: Any) -> Handoff:
    before, after = ((HEAD + middle + TAIL).splitlines(keepends=True) for middle in (ORIGINAL, new))
    diff = {"path": PATH, "type": "diff", "content": "".join(unified_diff(before, after, f"a/{PATH}", f"b/{PATH}"))}
    arguments = {"file_path": f"{FOLDER}/{PATH}", "old_string": ORIGINAL, "new_string": new}
    return _ask(
        stage, when, "DEV-31", "retry-payments", "Edit", arguments, artifacts=[diff], summary=f"Edit {PATH}", **fields
    )


def _ask(stage: Stage, when: float, task: str, branch: str, tool: str, arguments: Any, **fields: Any) -> Handoff:
    state = {"folder": FOLDER, "branch": branch}
    return stage.send(when, task, "coder", kind="action", tool=tool, arguments=arguments, state=state, **fields)
