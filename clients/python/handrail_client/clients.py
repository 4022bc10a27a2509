"""The two clients. They differ only in how they run the same flows."""

from handrail_client import acting, asking, batches, files, guarding, handing, memory, policies
from handrail_client.connection import Connection
from handrail_client.flows import awaited, blocking


class Handrail(Connection):
    """Reads `HANDRAIL_URL` and `HANDRAIL_KEY`. It can be shared between threads, and needs no closing."""

    hand_off = blocking(handing.hand_off)
    submit = blocking(handing.submit)
    submit_batch = blocking(batches.submit_batch)
    check = blocking(handing.check)
    get_handoff = blocking(handing.get_handoff)
    wait_for = blocking(handing.wait_for)
    list_pauses = blocking(handing.list_pauses)
    withdraw = blocking(handing.withdraw)
    note = blocking(handing.note)
    note_markdown = blocking(handing.note_markdown)
    briefing = blocking(handing.briefing)
    briefing_data = blocking(handing.briefing_data)
    readback = blocking(handing.readback)
    open_task = blocking(asking.open_task)
    get_task = blocking(asking.get_task)
    finish = blocking(asking.finish)
    propose = blocking(asking.propose)
    get_decision = blocking(asking.get_decision)
    ask = blocking(asking.ask)
    request_signoff = blocking(asking.request_signoff)
    wait_for_review = blocking(asking.wait_for_review)
    run_once = blocking(acting.run_once)
    start = blocking(acting.start)
    report = blocking(acting.report)
    upload = blocking(files.upload)
    attach = blocking(files.attach)
    download = blocking(files.download)
    remember = blocking(memory.remember)
    recall = blocking(memory.recall)
    delete_memory = blocking(memory.delete_memory)
    search_memory = blocking(memory.search_memory)
    wrongly_allowed = blocking(policies.wrongly_allowed)
    guard = guarding.guard


class AsyncHandrail(Connection):
    """`Handrail` for asyncio: each method but `guard` is awaited."""

    hand_off = awaited(handing.hand_off)
    submit = awaited(handing.submit)
    submit_batch = awaited(batches.submit_batch)
    check = awaited(handing.check)
    get_handoff = awaited(handing.get_handoff)
    wait_for = awaited(handing.wait_for)
    list_pauses = awaited(handing.list_pauses)
    withdraw = awaited(handing.withdraw)
    note = awaited(handing.note)
    note_markdown = awaited(handing.note_markdown)
    briefing = awaited(handing.briefing)
    briefing_data = awaited(handing.briefing_data)
    readback = awaited(handing.readback)
    open_task = awaited(asking.open_task)
    get_task = awaited(asking.get_task)
    finish = awaited(asking.finish)
    propose = awaited(asking.propose)
    get_decision = awaited(asking.get_decision)
    ask = awaited(asking.ask)
    request_signoff = awaited(asking.request_signoff)
    wait_for_review = awaited(asking.wait_for_review)
    run_once = awaited(acting.run_once)
    start = awaited(acting.start)
    report = awaited(acting.report)
    upload = awaited(files.upload)
    attach = awaited(files.attach)
    download = awaited(files.download)
    remember = awaited(memory.remember)
    recall = awaited(memory.recall)
    delete_memory = awaited(memory.delete_memory)
    search_memory = awaited(memory.search_memory)
    wrongly_allowed = awaited(policies.wrongly_allowed)
    guard = guarding.guard
