import re

import pytest

from handrail.pages.timeline.lanes import headings_for

pytestmark = pytest.mark.once


def test_headings_keep_the_part_that_differs(observe, read):
    observe([("customer-support-billing", "customer-support-tech"), ("customer-support-tech", "triage")])
    headings = re.findall(r'<span title="([\w-]+)"><bdi>(.*?)<', read())
    assert headings == [
        ("customer-support-billing", "cus…billing"),
        ("customer-support-tech", "cus…tech"),
        ("triage", "triage"),
    ]


@pytest.mark.parametrize(
    "names",
    [
        ["customer-support", "customer-support-tech"],
        ["CustomerSupportBilling", "CustomerSupportTech"],
        ["researcher", "researcher1", "researcher2"],
        ["customer-support-tech-eu", "customer-support-tech-us", "customer-success-tech"],
        ["x" * 150 + "a", "x" * 150 + "b"],
    ],
)
def test_no_two_headings_begin_alike(names):
    assert len({heading[:10] for heading in headings_for(names)}) == len(names)
