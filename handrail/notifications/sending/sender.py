"""The loop that sends deliveries in one process. Any number of processes may run it at once.

Only the loop's thread uses the database, so a process needs one connection however many attempts are under way.
"""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from uuid import UUID

from django.conf import settings
from django.db import InterfaceError, OperationalError

from handrail.notifications import fanout, queue
from handrail.notifications.models import Delivery, Destination, Device, Kind
from handrail.notifications.push import devices
from handrail.notifications.queue import Ticket
from handrail.notifications.sending.attempts import Attempt, log_fault
from handrail.notifications.sending.capacity import Capacity, Pool
from handrail.notifications.transports import idle_connections
from handrail.notifications.transports.outcomes import Gone, Result, Undelivered

LOOK_EVERY = 0.5  # seconds between two reads of the event log
_GATHER = 0.02  # seconds to wait for a busy webhook's other answers, so that they share one transaction
_PATIENCE_AT_STOP = 0.8
_PRUNE_EVERY = 3600

logger = logging.getLogger(__name__)
_next_pruning = 0.0


class Sender:
    """If the database fails, `run` raises. Call it again, and it records the results that it still holds."""

    def __init__(self, publish: Callable[[Ticket], None] | None = None) -> None:
        """With `publish`, each delivery is offered through it, and is sent by the process that `accept`s the ticket."""
        self._publish = publish
        self._inbox: SimpleQueue[Ticket | None] = SimpleQueue()  # None says that an attempt has ended
        self._tickets: dict[UUID, list[Ticket]] = defaultdict(list)
        self._under_way: dict[UUID, list[Attempt]] = {}
        self._capacity = Capacity()
        self._crowded: set[Pool] = set()  # those in which a destination waits for room
        self._should_look = self._is_stopping = self._has_worked = False

    def accept(self, ticket: Ticket) -> None:
        """Take over a delivery that some process has offered. Any thread may call this, and it does not wait."""
        self._inbox.put(ticket)

    def run(self, stop: threading.Event) -> bool:
        """Send until `stop` is set or, without `publish`, until nothing is due. Return whether anything was tried."""
        next_look, is_behind, self._has_worked = 0.0, False, False
        while not stop.is_set():
            self._attend_to_all()
            if (began := time.monotonic()) >= next_look:
                is_behind = fanout.follow()
                _prune_sometimes()
                # A long run of unread events, as after an import, leaves half the time for sending.
                next_look = time.monotonic() + (time.monotonic() - began if is_behind else LOOK_EVERY)
                self._should_look = True
                idle_connections.close_old()
            if self._should_look or not (self._under_way or self._publish):
                self._look()
            if not (self._under_way or self._publish or is_behind):
                return self._has_worked
            self._wait(next_look - time.monotonic())
        self._finish()
        return self._has_worked

    def _finish(self) -> None:
        """Give the attempts under way a moment, since any that is not recorded will be made again."""
        self._is_stopping, ends = True, time.monotonic() + _PATIENCE_AT_STOP
        self._attend_to_all()
        while self._under_way and (left := ends - time.monotonic()) > 0:
            self._wait(left)
            self._attend_to_all()

    def _wait(self, seconds: float) -> None:
        with suppress(Empty):
            ticket = self._inbox.get(timeout=max(0, seconds))
            if any(len(each) > 1 and any(_has_ended(one) for one in each) for each in self._under_way.values()):
                time.sleep(_GATHER)
            while True:
                if ticket:
                    self._tickets[ticket.destination].append(ticket)
                ticket = self._inbox.get_nowait()

    def _attend_to_all(self) -> None:
        for attempt in (each for attempts in self._under_way.values() for each in attempts):
            if attempt.extra_seconds and time.monotonic() - attempt.renewed_at > settings.DELIVERY_TIMEOUT / 2:
                queue.renew(attempt.delivery)
                attempt.renewed_at = time.monotonic()
        ended = [pk for pk, attempts in self._under_way.items() if any(map(_has_ended, attempts))]
        for destination_id in dict.fromkeys([*ended, *self._tickets]):
            attempts = self._under_way.get(destination_id)
            self._attend_to(destination_id, attempts[0].delivery.destination.kind if attempts else "")

    def _look(self) -> None:
        """Start on each destination that has a delivery due and none under way."""
        self._should_look, self._crowded = False, set()
        offered = []
        try:
            for destination_id, kind, failures in queue.idle_with_work():
                pool = Pool(kind, failures > 0)
                if self._capacity.free(pool) <= 0:
                    self._crowded.add(pool)
                elif self._attend_to(destination_id, kind, has_turn=True) and self._publish:
                    # Count the offer for now, so that one look offers no more than this process could send.
                    self._capacity.add(pool, destination_id)
                    offered.append((pool, destination_id))
        finally:
            for each in offered:
                self._capacity.remove(*each)

    def _attend_to(self, destination_id: UUID, kind: str, *, has_turn: bool = False) -> bool:
        """Record the destination's results and start its next deliveries. Return whether any was started or offered."""
        results = {each: _result_of(each) for each in self._under_way.get(destination_id, ()) if _has_ended(each)}
        tickets = self._tickets.pop(destination_id, [])
        for attempt in results:
            self._capacity.remove(_pool_of(attempt.delivery.destination), destination_id)
        try:
            begun, offers = self._exchange(destination_id, kind, results, tickets, has_turn=has_turn)
        except (OperationalError, InterfaceError):
            for attempt in results:
                self._capacity.add(_pool_of(attempt.delivery.destination), destination_id)
            raise
        except Exception as error:
            log_fault(f"Sending to the destination {destination_id}", error)
            queue.rest(destination_id)
            begun, offers = [], []
        started = [Attempt(delivery) for delivery in begun]
        if attempts := [each for each in self._under_way.pop(destination_id, ()) if each not in results] + started:
            self._under_way[destination_id] = attempts
        for attempt in started:
            self._capacity.add(_pool_of(attempt.delivery.destination), destination_id)
            self._has_worked = True
            attempt.start(lambda: self._inbox.put(None))
        if self._publish:
            for ticket in offers:
                self._publish(ticket)
        for attempt, result in results.items():
            self._should_look |= _pool_of(attempt.delivery.destination) in self._crowded
            _follow_up(attempt.delivery.destination, result)
        return bool(begun or offers)

    def _exchange(
        self, destination_id: UUID, kind: str, results: dict[Attempt, Result], tickets: list[Ticket], *, has_turn: bool
    ) -> tuple[list[Delivery], list[Ticket]]:
        """Do all of that in one transaction. Return the deliveries to send from here, and those to offer."""
        with queue.locked(destination_id, is_synced=kind != Kind.WEBHOOK) as waiting:
            if waiting is None:
                return [], []
            for attempt, result in results.items():
                waiting.record(attempt.delivery, result)
            pool = _pool_of(waiting.place)
            free = 0 if self._is_stopping else self._capacity.free(pool)
            begun = waiting.redeem(tickets, most=free)
            # While others wait for room, a destination goes to the back after each delivery.
            if free <= len(begun) or not (has_turn or (results and pool not in self._crowded)):
                return begun, []
            chosen = waiting.choose(self._capacity.room_for(pool, destination_id) - len(begun))
            if self._publish:
                return begun, [waiting.offer(delivery) for delivery in chosen]
            return [delivery for each in chosen if (delivery := waiting.begin(each))], []


def _pool_of(place: Destination) -> Pool:
    return Pool(place.kind, place.failures > 0)


def _has_ended(attempt: Attempt) -> bool:
    return attempt.result is not None or attempt.is_overdue


def _result_of(attempt: Attempt) -> Result:
    return Undelivered("It did not answer in time.", rest=True) if attempt.result is None else attempt.result


def _follow_up(place: Destination, result: Result) -> None:
    if isinstance(result, Undelivered):
        logger.warning("A delivery to %s %s of %s failed: %s", place.kind, place.pk, place.project.slug, result)
    if isinstance(result, Gone):
        devices.remove(Device.objects.filter(destinations=place))


def _prune_sometimes() -> None:
    global _next_pruning
    if time.monotonic() >= _next_pruning and not queue.prune():
        devices.remove_ended()
        _next_pruning = time.monotonic() + _PRUNE_EVERY
