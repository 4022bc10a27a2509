import pytest


@pytest.fixture
def refund(agent):
    numbers = iter(range(1000))

    def refund(amount, order="A-1", task=None, sender="billing", **more):
        number = next(numbers)
        arguments = {"order": order, "amount": amount, "line": number, **more}
        return agent.act(sender, "refund", arguments, task_ref=task or f"T-{number}")

    return refund
