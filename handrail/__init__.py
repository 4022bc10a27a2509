"""The Django project and its interfaces. An interface parses a request, calls one function and renders the result."""

import handoffs  # noqa: F401  # it makes the names of earlier releases importable
