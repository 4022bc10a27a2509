"""Frees what a page loaded as soon as the page is drawn.

Django's request and its template context each refer to themselves. All that they hold would therefore wait for the
garbage collector, which then stops some later request for tens of milliseconds.
"""

from typing import Any

from django.core.handlers.wsgi import WSGIHandler, WSGIRequest
from django.http import HttpRequest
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


class _Request(WSGIRequest):
    def close(self) -> None:
        """Django calls this when the whole response has been read."""
        super().close()
        vars(self).clear()


class Handler(WSGIHandler):
    request_class = _Request
