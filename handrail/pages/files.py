"""An uploaded file, for the members of its project."""

from django.http import HttpResponse

from handoffs.projects import files
from handrail.web.auth import PageRequest, page
from handrail.web.downloads import download


@page("GET")
def file(request: PageRequest, slug: str, file_id: str) -> HttpResponse:
    return download(*files.read(request.current_user.enter(slug), file_id), show_image="download" not in request.GET)
