"""Which addresses a webhook may be sent to."""

from ipaddress import ip_address

import pytest

from handrail.notifications.transports.addresses import is_allowed, is_public


def test_only_global_addresses_are_public():
    private = (
        "127.0.0.1 0.0.0.0 10.0.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200 192.0.0.192 224.0.0.1 "
        "255.255.255.255 168.63.129.16 :: ::1 fe80::1 fec0::1 fd00:ec2::254 ff0e::1 ::ffff:127.0.0.1 ::10.0.0.1 "
        "64:ff9b::a00:1 64:ff9b:1::1 2002:7f00:1:: 2001::1"
    )
    assert [each for each in private.split() if is_public(ip_address(each))] == []
    assert all(is_public(ip_address(each)) for each in ("8.8.8.8", "2606:4700::1", "64:ff9b::808:808"))


@pytest.mark.parametrize(
    ("entry", "allowed"),
    [
        *((entry, True) for entry in ("chat.corp", "chat.corp:8065", "10.1.2.3", "10.1.2.3:8065", "10.1.0.0/16")),
        *((entry, False) for entry in ("corp", "chat.corp:80", "10.1.2.3:80", "10.2.0.0/16", "fd00::/8")),
    ],
)
def test_the_operator_can_list_names_addresses_and_networks(entry, allowed):
    assert is_allowed("Chat.corp.", 8065, ip_address("10.1.2.3"), [entry]) == allowed
