"""Holds a person's messages during their quiet hours. This is decided at each attempt, so it covers retries too."""

from handoffs import clock
from handoffs.models import Person
from handoffs.projects.roles import role_in
from handrail.notifications import audience
from handrail.notifications.gathering import Group
from handrail.notifications.models import ESCALATED, Delivery, Preference
from handrail.notifications.people import quiet_hours

HELD = "It waits for the end of quiet hours."


def part_to_send(delivery: Delivery) -> Delivery | None:
    """Return what may be sent now: the delivery, a new one with its escalations only, or None. Postpone the rest."""
    place, now = delivery.destination, clock.now()
    if place.person_id is None or delivery.is_test:
        return delivery
    preference = Preference.objects.filter(person=place.person_id).first()
    if preference is None or not (end := quiet_hours.end_of(preference, now)):
        return delivery
    urgent = _escalated_to(preference.person, delivery) if preference.escalations_break_quiet else {}
    if urgent and urgent == delivery.reviews:
        return delivery
    if urgent:
        delivery.reviews = {pk: causes for pk, causes in delivery.reviews.items() if pk not in urgent}
    delivery.due_at, delivery.outcome = end, HELD
    delivery.save(update_fields=["due_at", "outcome", "reviews"])
    return place.deliveries.create(reviews=urgent, created_at=now, due_at=now) if urgent else None


def release(person: Person) -> None:
    """Make the held messages due, so that each is judged by the quiet hours that the person has now."""
    Delivery.objects.filter(destination__person=person, due_at__isnull=False, outcome=HELD).update(due_at=clock.now())


def _escalated_to(person: Person, delivery: Delivery) -> Group:
    project = delivery.destination.project
    escalated = {pk: causes for pk, causes in (delivery.reviews or {}).items() if ESCALATED in causes}
    if not escalated or not (role := role_in(project, person.pk)):
        return {}
    cards = project.reviews.only("escalate_to", "project").in_bulk(list(escalated))
    return {
        str(pk): escalated[str(pk)] for pk, card in cards.items() if audience.is_among(card.escalate_to, person, role)
    }
