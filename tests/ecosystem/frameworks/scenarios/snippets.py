"""Runs a piece of the manual, for the `*_manual.py` scenarios. A case has its `code`, and says which `part` it is."""

import ast
import inspect


def refund_tool(stage):
    def refund(order: str, amount: int) -> str:
        """Refund an order."""
        return stage.refund(order, amount)

    return refund


def run(stage, names):
    """Run the code among these names, which then hold its own too. If it awaits, this gives what to await."""
    return eval(compile(stage.case["code"], "the manual", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)


async def run_async(stage, names):
    if inspect.isawaitable(running := run(stage, names)):
        await running
