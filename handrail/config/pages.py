"""The download of a project's configuration, from its settings page."""

from django.http import HttpResponse
from django.utils.http import content_disposition_header

from handrail.config.exporting import Export
from handrail.config.layout import FILE_NAME
from handrail.web.auth import PageRequest, administered, page


@page("GET")
def download(request: PageRequest, slug: str) -> HttpResponse:
    text = Export(administered(request, slug).pk).as_yaml()
    headers = {"Content-Disposition": content_disposition_header(True, FILE_NAME)}
    return HttpResponse(text, content_type="application/yaml; charset=utf-8", headers=headers)
