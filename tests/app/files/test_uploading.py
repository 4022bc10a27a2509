import hashlib
import random
import zlib

import pytest
from PIL import Image

from handoffs.models import File, FileChunk
from handoffs.projects import files
from tests.support.clients import later, ok, refused
from tests.support.files import TEN_MB, attached, picture, try_upload, upload

KEY = "AKIA" + "Q3EGRXA7" * 2


def as_form(who, data, name="a.bin", field="file"):
    return who.request("POST", "/files", files={field: (name, data, "application/octet-stream")})


@pytest.mark.parametrize("send", [try_upload, as_form])
def test_ten_megabytes_come_back_whole_and_one_byte_more_is_refused(agent, send):
    data = random.Random(1).randbytes(TEN_MB)

    file = ok(send(agent, data), 201)

    assert list(file) == ["id", "ref", "url", "name", "type", "size", "sha256"]
    assert (file["name"], file["size"], file["sha256"]) == ("a.bin", TEN_MB, hashlib.sha256(data).hexdigest())
    assert file["url"] == f"http://localhost/api/v1/files/{file['id']}"
    assert agent.get(f"/files/{file['id']}").content == data
    assert "limit of 10 MB" in refused(send(agent, data + b"x"), 413, "too_large")["detail"]
    assert "empty" in refused(send(agent, b""), 422, "empty_file")["detail"]
    assert File.objects.count() == 1


def test_a_form_without_its_file_says_so(agent):
    refused(as_form(agent, b"x", field="upload"), 422, "file_required")
    refused(try_upload(agent, b"x", type="multipart/form-data"), 400, "bad_multipart")


@pytest.mark.parametrize("format", ["PNG", "JPEG", "GIF", "WEBP"])
def test_an_image_is_known_by_its_bytes(agent, viewer, format):
    file = upload(agent, picture(format), "page.html", "text/html")

    response = viewer.browser.get(f"/p/support/files/{file['id']}")

    assert file["type"] == response.headers["content-type"] == f"image/{format.lower()}"
    assert response.headers["content-disposition"] == f'inline; filename="page.html.{format.lower()}"'


def test_a_photo_taken_sideways_has_its_upright_size(agent):
    exif = Image.Exif()
    exif[0x0112] = 6
    upload(agent, picture("JPEG", exif=exif))
    assert File.objects.values_list("width", "height").get() == (30, 40)


def claiming_to_be(width, height):
    data = picture()
    header = b"IHDR" + width.to_bytes(4) + height.to_bytes(4) + data[24:29]
    return data[:12] + header + zlib.crc32(header).to_bytes(4) + data[33:]


NOT_SHOWN = {
    "html": (b"<script>alert(1)</script>", "text/html", "application/octet-stream"),
    "svg": (b"<svg xmlns='http://www.w3.org/2000/svg'/>", "image/svg+xml", "application/octet-stream"),
    "script": (b"alert(1)", "text/javascript", "application/octet-stream"),
    "json": (b"[1]", "application/json", "application/octet-stream"),
    "pdf": (b"%PDF-1.4", "application/pdf", "application/pdf"),
    "no image at all": (b"<html>", "image/png", "application/octet-stream"),
    "cut short": (picture()[:-20], "image/png", "application/octet-stream"),
    "too many pixels": (claiming_to_be(9000, 9000), "image/png", "application/octet-stream"),
    "far too many pixels": (claiming_to_be(60000, 60000), "image/png", "application/octet-stream"),
}


def test_every_other_file_only_downloads(agent, viewer, subtests):
    for case, (data, claimed, served) in NOT_SHOWN.items():
        with subtests.test(case):
            file = upload(agent, data, "a.png", claimed)
            path = f"/files/{file['id']}"
            for response in (viewer.browser.get(f"/p/support{path}"), agent.get(path, unknown="1")):
                assert (response.content, response.headers["content-type"]) == (data, served)
                assert response.headers["content-disposition"] == 'attachment; filename="a.png"'
                assert response.headers["x-content-type-options"] == "nosniff"
                assert response.headers["content-security-policy"].startswith("sandbox; default-src 'none'")
            card = viewer.browser.read(agent.hand_off(artifacts=attached(file))["url"])
            assert f"{path}?download" in card
            assert f'<img src="/p/support{path}' not in card


def test_names_are_made_safe(agent):
    names = {
        "../../etc/passwd": "passwd",
        "C:\\Users\\x\\.bashrc": "bashrc",
        'a"\r\nSet-Cookie: b.txt': "a_ Set-Cookie_ b.txt",
        "invoice\u202efdp.exe": "invoicefdp.exe",
        "räkning 報告.txt": "räkning 報告.txt",
        f"{KEY}.txt": "[secret removed].txt",
        "..": "file.txt",
        "x" * 900 + ".txt": "x" * 129 + "…" + "x" * 16 + ".txt",
    }
    for given, kept in names.items():
        file = upload(agent, b"x", given, "text/plain")
        assert file["name"] == kept
        assert agent.get(f"/files/{file['ref']}").content == b"x"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "latin-1"])
def test_text_with_a_secret_is_refused_and_the_line_is_named(agent, encoding):
    # The key lies across the edge between two pieces of the scan.
    text = "[secret removed]å\n" + "a line of the log\n" * 14_221 + f"{KEY}\n"

    problem = refused(try_upload(agent, text.encode(encoding)), 422, "credential_in_file")

    assert "Line 14,223 of the file holds an AWS access key" in problem["detail"]
    assert KEY not in str(problem)
    assert not File.objects.exists()


def test_the_same_file_is_stored_once_and_a_key_names_one_file(agent):
    first = upload(agent, b"one", key="k")

    assert ok(try_upload(agent, b"one"), 200) == first
    assert try_upload(agent, b"one", key="k").headers["idempotent-replayed"] == "true"
    refused(try_upload(agent, b"two", key="k"), 422, "idempotency_key_reused")
    assert len(agent.items("/events", type="file.*")) == 1
    with later(hours=25):
        files.run_due()
    refused(try_upload(agent, b"one", key="k"), 409, "file_deleted")


def test_an_upload_that_no_handoff_names_is_deleted_after_a_day(agent):
    named, unnamed, renewed = (upload(agent, data) for data in (b"1", b"2", b"3"))
    agent.hand_off(artifacts=attached(named))
    with later(hours=23):
        assert not files.run_due()
        upload(agent, b"1")
        upload(agent, b"3")

    with later(hours=25):
        assert files.run_due()
    assert [agent.get(f"/files/{each['id']}").status_code for each in (named, unnamed, renewed)] == [200, 404, 200]
    with later(days=400):
        files.run_due()
    assert list(FileChunk.objects.values_list("file", flat=True)) == [named["id"]]
