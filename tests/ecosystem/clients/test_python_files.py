import pytest
from handrail_client import ArtifactMismatch, Refused

from tests.ecosystem.clients.python_support import TRANSFER
from tests.support.files import TEN_MB, picture


def test_an_attached_file_reaches_its_receiver_with_its_checksum_checked(handrail, tmp_path):
    (tmp_path / "paket ü.png").write_bytes(picture())
    artifacts = [
        handrail.attach(tmp_path / "paket ü.png", summary="The damage"),
        handrail.attach(b'{"a": 1}', path="out/rates.json"),
    ]

    handoff = handrail.hand_off("SUP-1", artifacts=artifacts, wait=False, **TRANSFER)

    photo, rates = handoff.document["artifacts"]
    assert (handoff.raw["checksum"], [photo, rates]) == ("matches", artifacts)
    assert (photo["path"], rates["path"]) == ("paket ü.png", "out/rates.json")
    assert (handrail.download(photo), handrail.download(rates["file"])) == (picture(), b'{"a": 1}')
    again = handrail.upload(picture(), name="paket ü.png")
    assert (again.ref, again.type, handrail.download(again)) == (photo["file"], "image/png", picture())
    with pytest.raises(ArtifactMismatch, match=r"out/rates\.json does not have the SHA-256"):
        handrail.download(rates | {"sha256": photo["sha256"]})
    with pytest.raises(ValueError, match="does not name a file"):
        handrail.download({"path": "local.txt"})
    with pytest.raises(Refused, match="no file with this id"):
        handrail.download(photo["file"][:-1])
    (tmp_path / "large").write_bytes(bytes(TEN_MB + 500))
    with pytest.raises(Refused, match="limit of 10 MB"):
        handrail.upload(tmp_path / "large")
