"""The tests' own decryption judges what Handrail sends, so it is itself checked against RFC 8291, section 5."""

import pytest
from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives.asymmetric import ec

from handrail.notifications.push import keys
from tests.support.push import checked_claims, decode, decrypt

RECEIVER = ec.derive_private_key(int.from_bytes(decode("q1dXpw3UpT5VOmu_cf_v6ih07Aems3njxI-JWgLcM94")), ec.SECP256R1())
RECEIVERS_POINT = "BCVxsr7N_eNgVRqvHtD0zTZsEc6-VV-JvLexhqUzORcxaOzi6-AYWXvTBHm4bjyPjs7Vd8pZGH6SRpkNtoIAiw4"
AUTH = decode("BTBZMqHH6r4Tts7J_aSIgg")
MESSAGE = decode(
    "DGv6ra1nlYgDCS1FRnbzlwAAEABBBP4z9KsN6nGRTbVYI_c7VJSPQTBtkgcy27mlmlMoZIIgDll6e3vCYLocInmYWAmS6TlzAC8wEqKK6PBru3jl7A_"
    "yl95bQpu6cVPTpK4Mqgkf1CXztLVBSt2Ks3oZwbuwXPXLWyouBWLVWGNWQexSgSxsj_Qulcy4a-fN"
)


def test_it_decrypts_the_example_and_only_with_the_right_secret():
    assert decrypt(MESSAGE, RECEIVER, AUTH) == b"When I grow up, I want to be a watermelon"
    with pytest.raises(InvalidTag):
        decrypt(MESSAGE, RECEIVER, bytes(16))


@pytest.mark.parametrize(
    ("endpoint", "origin"),
    [
        ("https://push.example.com/a/b?c", "https://push.example.com"),
        ("https://Push.Example.com:443/a", "https://push.example.com"),
        ("https://push.example.com:8443/a", "https://push.example.com:8443"),
    ],
)
def test_a_token_names_the_services_origin_and_only_its_own_signature_passes(endpoint, origin):
    header = keys.authorization(RECEIVER, endpoint, "https://handrail.example.com:8443")
    assert checked_claims(header, RECEIVERS_POINT)["aud"] == origin

    others = keys.authorization(ec.generate_private_key(ec.SECP256R1()), endpoint, "mailto:a@example.com")
    with pytest.raises(InvalidSignature):
        checked_claims(f"{others.partition(',')[0]},k={RECEIVERS_POINT}", RECEIVERS_POINT)
