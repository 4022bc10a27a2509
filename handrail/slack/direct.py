"""Direct messages, as one of the ways to reach a person. Their choices and quiet hours decide what arrives here."""

from collections.abc import Callable, Sequence
from datetime import datetime

from handoffs import clock
from handoffs.models import Person, Project
from handrail.notifications.models import ESCALATED, FLOOD_STARTED, Delivery, Destination, Kind, Preference
from handrail.notifications.people import quiet_hours, routing
from handrail.notifications.transports.outcomes import NotReached, Undelivered
from handrail.notifications.wording import messages
from handrail.slack.models import App, Link, Message, ProjectSetting, Use

MOST_CARDS = 5  # in one delivery. The others are counted in one more message.


def is_set_up() -> bool:
    return App.in_use() is not None


def is_on_in(project: Project) -> bool:
    return ProjectSetting.of(project).use != Use.OFF


def reachable(people: Sequence[Person]) -> set[int]:
    return set(Link.objects.filter(person__in=people).values_list("person_id", flat=True))


def prepare(delivery: Delivery) -> Callable[[float], str]:
    """Queue each card with the app's other messages, so that it is kept up to date as they are."""
    items, place = routing.items_for(delivery), delivery.destination
    app, link = App.in_use(), Link.objects.filter(person=place.person_id or 0).first()
    if app is None or link is None:
        raise NotReached("This person is no longer linked to Slack.")
    if not app.is_connected:
        raise Undelivered("Handrail is not connected to Slack.")
    to_mention = items[MOST_CARDS:]
    for item in items[:MOST_CARDS]:
        message, _ = Message.objects.get_or_create(
            review=item.review,
            is_flood=isinstance(item, messages.Flood),
            target=link.user_id,
            defaults={"person": link.person, "due_at": clock.now()},
        )
        if message.ts:  # Updating a message notifies nobody.
            to_mention.append(item)
    if not to_mention:
        return lambda deadline: "It was queued for Slack."
    # This message is never updated, so it must hold nothing that erasing a task would have to remove.
    text, address = f"{len(to_mention):,} more cards wait for you in {place.project.name}.", messages.inbox_link()
    if len(to_mention) == 1:
        lead, address = to_mention[0].lead, to_mention[0].link(place.project)
        text = f"{f'{lead}: a' if lead else 'A'} card waits for you in {place.project.name}."
    return lambda deadline: _post(app, link.user_id, text, address)


def _post(app: App, user_id: str, text: str, address: str) -> str:
    from handrail.slack.api import AS_TEXT, Api, SlackError
    from handrail.slack.messages.drawing import notice

    try:
        Api(app.bot_token).call("chat.postMessage", channel=user_id, **notice(text, address), **AS_TEXT)
    except SlackError as error:
        raise Undelivered(str(error), rest=True, retry_after=error.retry_after) from None
    return "Slack took it."


def held_until(message: Message) -> datetime | None:
    """Return the end of the person's quiet hours, which may have begun while the message was queued."""
    preference = Preference.objects.filter(person=message.person_id).first() if message.person_id else None
    if preference is None or (preference.escalations_break_quiet and message.review.escalated_at):
        return None
    return quiet_hours.end_of(preference, clock.now())


def pass_on(message: Message) -> bool:
    """Give a direct message that failed to the person's next way. Return whether they have one."""
    review = message.review
    places = Destination.objects.filter(project=review.project_id, person=message.person_id, kind=Kind.SLACK)
    cause = FLOOD_STARTED if message.is_flood else ESCALATED if review.escalated_at else "review.opened"
    place = places.first()
    return place is not None and not routing.pass_on(place, {str(review.pk): [cause]})
