from django.core.exceptions import SuspiciousOperation
from django.http import HttpResponse
from django.http.multipartparser import MultiPartParserError
from ninja import Router

from handoffs.checks.uploads import MAX_FILE_BYTES, Upload, mask_upload, screen_upload
from handoffs.db.masking import any_masker
from handoffs.errors import Conflict, Invalid, Unreadable
from handoffs.models import File
from handoffs.parsing import file_refs
from handoffs.projects import files
from handoffs.projects.roles import require_contributor
from handrail.api import schemas
from handrail.api.idempotency import idempotent_create
from handrail.api.openapi import GIVES_FILE, TAKES_FILE
from handrail.api.responses import reply
from handrail.web import links
from handrail.web.downloads import download
from handrail.web.key_auth import ApiRequest, awaits_body

router = Router(tags=["files"])


@router.post("/files", response={201: schemas.File, 200: schemas.File}, openapi_extra=TAKES_FILE)
def upload_file(request: ApiRequest, name: str = "") -> HttpResponse:
    """Upload up to 10 MB, as the body or as the `file` part of a multipart form.

    Give the answer's `ref` as an artifact's `file`. Returns 200 if the project has this same file already.
    """
    project, actor = request.auth.project, request.auth.actor
    require_contributor(project, actor, "upload a file")
    if awaits_body(request):
        return HttpResponse(status=204)
    upload = sent = _upload(request, name)
    if project.masking:
        upload = mask_upload(sent, any_masker(project))
    try:
        file, is_new = idempotent_create(
            request,
            project.files.all(),
            lambda: files.store(project, upload, by=actor),
            body=[sent.sha256, sent.name, sent.type],
        )
    except File.DoesNotExist:
        message = "The file that this `Idempotency-Key` uploaded has been deleted. Use a new key to upload it again."
        raise Conflict("file_deleted", message) from None
    answer: schemas.File = {
        "id": file.pk,
        "ref": file_refs.ref_of(file.pk),
        "url": f"{links.base_url(request)}{request.path}/{file.pk}",
        "name": file.name,
        "type": file.type,
        "size": file.size,
        "sha256": sent.sha256,
    }
    if file.sent_digest:
        answer["masked"] = True
    return reply(answer, created=is_new)


@router.get("/files/{id}", openapi_extra=GIVES_FILE)
def download_file(request: ApiRequest, id: str) -> HttpResponse:
    """Get a file's bytes, by its id or its ref. The `ETag` is their SHA-256."""
    return download(*files.read(request.auth.project, file_refs.id_in(id)))


def _upload(request: ApiRequest, name: str) -> Upload:
    if request.content_type != "multipart/form-data":
        # `request.body` would apply the smaller limit of other routes.
        return screen_upload(request.read(MAX_FILE_BYTES + 1), name=name, claimed_type=request.content_type or "")
    try:
        parts = request.FILES.getlist("file")
    except (MultiPartParserError, SuspiciousOperation) as error:
        raise Unreadable("bad_multipart", f"The multipart body cannot be read: {str(error)[:200]}") from None
    if len(parts) != 1:
        message = f"A multipart body needs one part named `file`, with a file name. This one has {len(parts)}."
        raise Invalid("file_required", message, field="file")
    [part] = parts
    return screen_upload(part.read(), name=name or part.name or "", claimed_type=part.content_type or "")
