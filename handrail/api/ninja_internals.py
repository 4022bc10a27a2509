"""Everything that Handrail takes from the undocumented parts of django-ninja.

tests/app/test_library_internals.py fails if a new version of the library changes one of them.
"""

from typing import Any

from ninja import Schema
from ninja.operation import Operation


def defer_validators() -> None:
    """Make pydantic build each route's response validator on first use, so that the server starts sooner.

    django-ninja derives a response model from `Schema` for every route, and has no setting for its configuration.
    Call this before any route is declared.
    """
    Schema.model_config["defer_build"] = True


def operation_of(run: Any) -> Operation:
    """Return the operation behind the function that a decorator added with `mode="view"` receives."""
    operation: Operation = run.__self__
    return operation


def query_parameters_of(operation: Operation) -> tuple[set[str], set[str]]:
    """Return the names of the query parameters in the view's signature, and the names of those that take a list."""
    names, lists = set[str](), set[str]()
    for model in operation.models:
        if model.__ninja_param_source__ == "query":
            names.update(model.__ninja_flatten_map__)
            lists.update(model.__ninja_collection_fields__)
    return names, lists
