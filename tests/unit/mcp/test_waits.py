from handrail.mcp.tools.declarations import Arguments


def test_no_call_waits_as_long_as_a_client_will():
    assert [Arguments(given).seconds() for given in ({}, {"wait_seconds": 600}, {"wait_seconds": "0"})] == [25, 45, 0]
