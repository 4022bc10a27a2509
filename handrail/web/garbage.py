"""Frees what a page loaded as soon as the page is drawn.

Django's request and its template context each refer to themselves. All that they hold would therefore wait for the
garbage collector, which then stops some later request for tens of milliseconds.
"""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponseBase
from django.template import TemplateDoesNotExist
from django.template.backends import django as backend
from django.template.context import make_context
from django.utils.safestring import SafeString


class Template(backend.Template):
    def render(self, context: Any = None, request: HttpRequest | None = None) -> SafeString:
        whole = make_context(context, request, autoescape=self.backend.engine.autoescape)
        try:
            return self.template.render(whole)
        except TemplateDoesNotExist as error:
            raise backend.copy_exception(error, self.backend) from error
        finally:
            whole.dicts.clear()


class Templates(backend.DjangoTemplates):
    def get_template(self, template_name: str) -> Template:
        return Template(super().get_template(template_name).template, self)


def release_current_user(
    get_response: Callable[[HttpRequest], HttpResponseBase],
) -> Callable[[HttpRequest], HttpResponseBase]:
    """`request.current_user` holds each of the person's projects."""

    def answer(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        if not response.streaming:
            vars(request).pop("current_user", None)
        return response

    return answer
