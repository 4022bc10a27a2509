"""Posts and updates the messages that are due, within Slack's rate limits.

Only the process that holds the lease sends, so it can count its calls in memory.
"""

import logging
from collections import deque
from datetime import datetime, timedelta

from django.db.models import Q

from handoffs import clock
from handoffs.digests import digest
from handrail.slack import direct
from handrail.slack.api import AS_TEXT, Api, SlackError
from handrail.slack.messages import drawing
from handrail.slack.models import Message, Use

logger = logging.getLogger(__name__)

POST, UPDATE = "chat.postMessage", "chat.update"
BETWEEN_POSTS = timedelta(seconds=1)  # to one channel
UPDATES_A_MINUTE = 50
_CLAIM = timedelta(minutes=1)  # If the process dies during a call, another makes it again after this long.
_LONGEST_REST, _LONGEST_RETRY = 30, 300
_GONE = ("message_not_found", "cant_update_message", "edit_window_closed", "channel_not_found", "is_archived")


class Sender:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._method_rests: dict[str, datetime] = {}
        self._target_rests: dict[str, datetime] = {}
        self._updates: deque[datetime] = deque(maxlen=UPDATES_A_MINUTE)
        self._outages = 0
        self.problem = ""  # why nothing can be sent now

    def send_next(self) -> bool:
        """Deal with one message, and return whether one was due and allowed by the limits."""
        now = clock.now()
        self._target_rests = {target: until for target, until in self._target_rests.items() if until > now}
        allowed = Q(pk__in=[])
        if self._method_rests.get(POST, now) <= now:
            allowed |= Q(ts="") & ~Q(target__in=self._target_rests)
        if self._method_rests.get(UPDATE, now) <= now:
            allowed |= ~Q(ts="")
        message = Message.objects.filter(allowed, due_at__lte=now).order_by("due_at", "pk").first()
        if message is None:
            if self.problem and self._method_rests[POST] <= now:
                self._check_recovery()
            return False
        if Message.objects.filter(pk=message.pk, due_at=message.due_at).update(due_at=now + _CLAIM):
            try:
                self._send(message, claim=now + _CLAIM)
            except SlackError as error:
                self._note_failure(message, error)
        return True

    def _send(self, message: Message, claim: datetime) -> None:
        row, use = Message.objects.filter(pk=message.pk), drawing.use_of(message.review)
        if not message.ts and (use == Use.OFF or not _is_news(message)):
            row.delete()
            return
        if not message.ts and (morning := direct.held_until(message)):
            row.update(due_at=min(morning, clock.now() + _CLAIM))  # They may shorten their quiet hours.
            return
        content = drawing.draw(message, use)
        if digest(content) != message.content_digest:
            if message.ts:
                self._count_update()
                self._api.call(UPDATE, channel=message.channel_id, ts=message.ts, parse="none", **content)
            else:
                posted = self._post(message.target, content)
                message.channel_id, message.ts = posted["channel"], posted["ts"]
            self._outages, self.problem = 0, ""
        row.update(channel_id=message.channel_id, ts=message.ts, content_digest=digest(content), failures=0, problem="")
        row.filter(due_at=claim).update(due_at=None)  # unless it was marked again meanwhile

    def _post(self, target: str, content: drawing.Content) -> dict[str, str]:
        try:
            return self._api.call(POST, channel=target, **content, **AS_TEXT)
        finally:
            self._target_rests[target] = clock.now() + BETWEEN_POSTS

    def _count_update(self) -> None:
        self._updates.append(clock.now())
        if len(self._updates) == UPDATES_A_MINUTE:
            self._method_rests[UPDATE] = self._updates[0] + timedelta(minutes=1)

    def _note_failure(self, message: Message, error: SlackError) -> None:
        row, now = Message.objects.filter(pk=message.pk), clock.now()
        if error.retry_after:
            self._method_rests[UPDATE if message.ts else POST] = now + timedelta(seconds=error.retry_after)
            row.update(due_at=message.due_at)  # It keeps its place in the queue.
        elif error.affects_every_call:
            self._rest(error)
            row.update(due_at=now)  # It goes to the back, in case Slack fails only on this one.
        elif message.ts and error.code in _GONE:
            logger.warning("The Slack message of review %s could not be updated: %s", message.review_id, error)
            row.update(due_at=None, failures=0, problem="")
        else:
            if not message.failures:
                logger.warning("Slack did not take the message of review %s: %s", message.review_id, error)
            pause = timedelta(seconds=min(5 * 2 ** min(message.failures, 10), _LONGEST_RETRY))
            row.update(due_at=now + pause, failures=message.failures + 1, problem=str(error))
        is_short_wait = 0 < error.retry_after <= 60
        if message.person_id and not (message.ts or is_short_wait) and direct.pass_on(message):
            row.delete()

    def _rest(self, error: SlackError) -> None:
        self._outages, self.problem = self._outages + 1, str(error)
        until = clock.now() + timedelta(seconds=max(min(2**self._outages, _LONGEST_REST), error.retry_after))
        self._method_rests = {name: max(until, self._method_rests.get(name, until)) for name in (POST, UPDATE)}

    def _check_recovery(self) -> None:
        """With no message left to send, nothing else would show that a problem has ended."""
        try:
            self._api.call("auth.test")
        except SlackError as error:
            self._rest(error)
        else:
            self._outages, self.problem = 0, ""


def _is_news(message: Message) -> bool:
    """Whether a message that has not been posted is still worth posting."""
    review = message.review
    is_flooding = review.agent in review.project.floods
    if review.project.archived_at or not drawing.may_read(message):
        return False
    if message.is_flood:
        return is_flooding
    # A card of a flood that was assigned or escalated to a person is still sent to them.
    return review.is_open and not review.is_overdue and (message.person_id is not None or not is_flooding)
