import pytest

from tests.system.faults.form import LONG


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    if LONG:  # The kills take longest, so they must not be the last to start.
        items.sort(key=lambda item: not item.name.startswith("test_a_killed_server"))


def pytest_terminal_summary(terminalreporter):
    for report in terminalreporter.getreports("passed"):
        for name, value in report.user_properties:
            if name == "figures":
                terminalreporter.write_line(f"{report.head_line}: {value}")
