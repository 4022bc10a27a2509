"""Imports pages, the API and background jobs when they are first needed, so that the server starts sooner."""

import threading
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from django.http import HttpRequest, HttpResponseBase

_importing = threading.RLock()


@cache
def load(module: str) -> Any:
    """Import a module. Threads take turns, because two that import a package and its module at once can deadlock."""
    with _importing:
        return import_module(module)


class LazyViews:
    """Stands for a module in a list of URLs: `LazyViews("handrail.pages.policy").policy` is a view.

    Middleware cannot see the real view's attributes, so `csrf_exempt` must be applied in the list of URLs.
    """

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Callable[..., HttpResponseBase]:
        def view(request: HttpRequest, /, **arguments: Any) -> HttpResponseBase:
            response: HttpResponseBase = getattr(load(self._module), name)(request, **arguments)
            return response

        view.__module__, view.__name__, view.__qualname__ = self._module, name, name
        return view
