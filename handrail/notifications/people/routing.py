"""Chooses the way by which each person is told of a review.

The first of their ways that covers the review is used. An escalation, or a failure, moves on to the next one.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta

from decisions.models import Review
from handoffs import clock
from handoffs.events import NOTICES
from handoffs.models import Person, Project
from handrail.notifications import audience
from handrail.notifications.audience import Reader
from handrail.notifications.gathering import SHORTEST_GAP, Group, gather
from handrail.notifications.models import ESCALATED, FLOOD_STARTED, Delivery, Destination, Scope
from handrail.notifications.people import quiet_hours, ways
from handrail.notifications.people.ways import WAYS, Way
from handrail.notifications.push import validity
from handrail.notifications.transports.outcomes import NotReached
from handrail.notifications.wording import messages

_OPENED = "review.opened"


def routes(review: Review, cause: str, readers: list[Reader]) -> Iterator[tuple[Reader, Way]]:
    """Yield each person to tell of this event, with the way to use."""
    addressed = audience.to_tell(review, cause, readers)
    if cause != ESCALATED:
        for reader in addressed:
            usable = _usable(review, cause, reader)
            yield from ((reader, way) for way in (usable if reader.preference.uses_all_ways else usable[:1]))
        return
    deciders = audience.to_tell(review, _OPENED, readers)
    for reader in readers:
        chosen = _for_escalation(review, reader, is_addressed=reader in addressed, is_decider=reader in deciders)
        yield from ((reader, way) for way in chosen)


def queue(project: Project, reader: Reader, way: Way, group: Group) -> None:
    gap = way.gap
    if gap is None:
        is_urgent = any(NOTICES[cause].urgent for causes in group.values() for cause in causes)
        gap = SHORTEST_GAP if is_urgent else timedelta(minutes=reader.preference.pace)
    for device in validity.devices_of([reader.person]) if way.has_devices else [None]:
        place, _ = project.destinations.get_or_create(person=reader.person, kind=way.kind, device=device)
        gather(place, group, gap, way.delay)


def items_for(delivery: Delivery) -> list[messages.Item]:
    """Return what the delivery should tell its person now, the most urgent first. Raise `Needless` if it is nothing."""
    place, way = delivery.destination, WAYS[delivery.destination.kind]
    readers = audience.reachable_in(place.project, ways.in_use())
    reader = _find(readers, place.person_id)
    if reader is None or way not in reader.ways:
        raise NotReached("This person is no longer told about the project in this way.")

    def concerns(review: Review, cause: str) -> bool:
        causes = (cause, _OPENED) if cause == ESCALATED else (cause,)
        is_told = any(reader in audience.to_tell(review, each, readers) for each in causes)
        return is_told and way in _usable(review, cause, reader)

    return messages.still_waiting(delivery, concerns)


def pass_on(place: Destination, group: Group) -> Group:
    """Give reviews that could not be sent to the person's next way. Return those for which there is none."""
    readers = audience.reachable_in(place.project, ways.in_use())
    reader = _find(readers, place.person_id)
    if reader is None or reader.preference.uses_all_ways or _has_a_working_twin(place, reader.person):
        return group
    order = ways.in_order(reader.preference)
    later = [way for way in order[order.index(WAYS[place.kind]) + 1 :] if way in reader.ways]
    passed: dict[Way, Group] = defaultdict(dict)
    left = dict(group)
    for pk, review in place.project.reviews.defer("detail").in_bulk(list(group) if later else []).items():
        usable = [way for cause in group[str(pk)] for way in _usable(review, cause, reader)]
        if way := next((way for way in later if way in usable), None):
            passed[way][str(pk)] = left.pop(str(pk))
    for way, reviews in passed.items():
        queue(place.project, reader, way, reviews)
    return left


def _for_escalation(review: Review, reader: Reader, *, is_addressed: bool, is_decider: bool) -> list[Way]:
    """Choose the next way. Someone who was told of the card but is not in `escalate_to` needs to have a next one."""
    if not (is_addressed or is_decider):
        return []
    usable = _usable(review, ESCALATED, reader)
    if reader.preference.uses_all_ways:
        return usable if is_addressed else []
    tried = _usable(review, _OPENED, reader)[:1] if is_decider else []
    if (end := quiet_hours.end_of(reader.preference, review.opened_at)) and end > clock.now():
        # Their first message is still held, so the escalation joins it.
        return (tried or usable[:1]) if is_addressed else []
    untried = [way for way in usable if way not in tried]
    if is_addressed:
        return (untried or usable)[:1]
    return untried[:1] if tried else []


def _usable(review: Review, cause: str, reader: Reader) -> list[Way]:
    """Return the person's ways that cover this event, in their order."""
    if cause == FLOOD_STARTED:
        return [way for way in reader.ways if way.scope_in(reader.preference) == Scope.ALL]
    names_them = audience.is_named(review, reader) or (
        cause == ESCALATED and audience.is_among(review.escalate_to, reader.person, reader.role)
    )
    return [
        way
        for way in reader.ways
        if (names_them or way.scope_in(reader.preference) == Scope.ALL)
        and (not way.only_if_able or audience.can_approve(reader, review))
    ]


def _has_a_working_twin(place: Destination, person: Person) -> bool:
    """Whether another of the person's devices gets the same message, and is not failing."""
    if place.device_id is None:
        return False
    others = place.project.destinations.filter(device__in=validity.devices_of([person]), failures=0)
    return others.exclude(device=place.device_id).exists()


def _find(readers: list[Reader], person_id: int | None) -> Reader | None:
    return next((each for each in readers if each.person.pk == person_id), None)
