"""Files to upload."""

from io import BytesIO

from PIL import Image

from tests.support.clients import ok

TEN_MB = 10 * 1024 * 1024


def picture(format="PNG", size=(40, 30), mode="RGB", **options):
    file = BytesIO()
    Image.new(mode, size, "white").save(file, format, **options)
    return file.getvalue()


def try_upload(who, data, name="a.bin", type="application/octet-stream", key=None):
    headers = {"Content-Type": type, **({"Idempotency-Key": key} if key else {})}
    return who.request("POST", "/files", params={"name": name}, content=data, headers=headers)


def upload(who, data, *details, **options):
    return ok(try_upload(who, data, *details, **options))


def attached(file, **fields):
    return [{"path": file["name"], "file": file["ref"], **fields}]
