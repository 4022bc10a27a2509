"""Answers with an uploaded file, in such a way that nothing in it can run in the site's origin."""

import mimetypes

from django.http import HttpResponse
from django.utils.http import content_disposition_header

from handoffs.checks.uploads import UNKNOWN_TYPE
from handoffs.models import File

# Any other type is not repeated, because the site's own policy lets pages load scripts and styles from its origin.
_HARMLESS_TYPES = ("text/plain", "text/csv", "text/markdown", "application/pdf", "application/zip")
# Browsers centre an image that is opened on its own with inline styles.
_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"


def download(file: File, data: bytes, *, show_image: bool = False) -> HttpResponse:
    is_image, name = bool(file.width), file.name
    if is_image and mimetypes.guess_type(name)[0] != file.type:
        # One file can be both an image and a page, so it is saved under a name that opens it as the image.
        name += "." + file.type.removeprefix("image/")
    headers = {
        "Content-Type": file.type if is_image or file.type in _HARMLESS_TYPES else UNKNOWN_TYPE,
        "Content-Length": str(len(data)),
        "Content-Disposition": content_disposition_header(not (is_image and show_image), name),
        "Content-Security-Policy": _POLICY,
        "X-Content-Type-Options": "nosniff",
        "Cross-Origin-Resource-Policy": "same-origin",
        "Cache-Control": "private, no-store",  # so that no copy outlives an erasure
        "ETag": f'"{file.sha256}"',
    }
    return HttpResponse(data, headers=headers)
