"""Pages of lists that grow without limit. They are not counted, since counting reads every row."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest

# No index can find text in the middle of a row, so a filter checks only this many rows until it is asked for all.
MOST_FILTERED = 2_000
_LAST_PAGE = 10**9  # keeps an offset within the databases' integers


@dataclass(frozen=True)
class Listing:
    """One page. It has the names of Django's `Page` that `parts/pager.html` uses."""

    object_list: list[Any]
    number: int
    has_next: bool

    def __iter__(self) -> Iterator[Any]:
        return iter(self.object_list)

    def __len__(self) -> int:
        return len(self.object_list)

    @property
    def has_previous(self) -> bool:
        return self.number > 1

    @property
    def has_other_pages(self) -> bool:
        return self.has_previous or self.has_next

    @property
    def previous_page_number(self) -> int:
        return self.number - 1

    @property
    def next_page_number(self) -> int:
        return self.number + 1


def page_of(request: HttpRequest, rows: QuerySet[Any, Any] | Iterator[Any], length: int) -> Listing:
    """Return the page that the request asks for, or the last one if it asks for more than there are."""
    try:
        number = min(max(int(request.GET.get("page", "")), 1), _LAST_PAGE)
    except ValueError:
        number = 1
    start = (number - 1) * length
    so_far = rows if isinstance(rows, QuerySet) else list(islice(rows, start + length + 1))
    found = list(so_far[start : start + length + 1])
    if not found and number > 1:
        total = so_far.count() if isinstance(so_far, QuerySet) else len(so_far)
        number = max(total - 1, 0) // length + 1
        found = list(so_far[(number - 1) * length : number * length])
    return Listing(found[:length], number, has_next=len(found) > length)
