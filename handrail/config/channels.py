"""Plans the changes to a project's channels and webhooks. Each is found by its name, and keeps its secrets."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from handoffs.actors import Actor
from handoffs.errors import Invalid, Problem
from handoffs.parsing.strict import Mistakes, place_of
from handrail.config import yaml_text
from handrail.config.addresses import variable_for
from handrail.config.exporting import Export, describe_destination
from handrail.config.layout import DESTINATION_SECTIONS
from handrail.config.plans import Plan, SecretToEnter
from handrail.config.reading import Entry
from handrail.notifications import destinations, event_types
from handrail.notifications.models import Destination, Kind

Pair = tuple[Destination | None, Entry | None]  # what the project has, and what the document has in its place


class Planner:
    def __init__(self, now: Export, plan: Plan, mistakes: Mistakes, *, by: Actor) -> None:
        self.now, self.plan, self.mistakes, self.by = now, plan, mistakes, by

    def add_all(self, wanted: dict[str, list[Entry]], addresses: Mapping[str, str]) -> None:
        """`addresses` are given by the names of their variables."""
        pairs = [pair for kind, entries in wanted.items() for pair in self._pairs(kind, entries)]
        entries = [entry for _, entry in pairs if entry]
        variables = Counter(variable_for(entry.place.kind, entry.place.name) for entry in entries)
        if len(entries) + sum(row.kind not in wanted for row in self.now.destinations) > destinations.MOST:
            self.mistakes.add((), f"would give the project more than {destinations.MOST} channels and webhooks.")
        for variable in sorted(addresses):
            if variables[variable] != 1:
                self.mistakes.add((), f"must have exactly one channel or webhook for the address in {variable[:120]}.")
        # Removals come first, so that they make room.
        for row, entry in sorted(pairs, key=lambda pair: pair[1] is not None):
            if entry:
                variable = variable_for(entry.place.kind, entry.place.name)
                variable = variable if variables[variable] == 1 else ""
                self._keep(row, entry, variable, addresses.get(variable, "") if variable else "")
            elif row:
                self._note(row, "remove", "Remove the {}, with its address and its deliveries.", before=row)
                self.plan.steps.append(partial(destinations.remove, row, by=self.by))

    def _pairs(self, kind: str, entries: list[Entry]) -> Iterator[Pair]:
        rows = [row for row in self.now.destinations if row.kind == kind]
        for name in dict.fromkeys(each.name for each in (*(entry.place for entry in entries), *rows)):
            yield from self._namesakes(
                [row for row in rows if row.name == name], [entry for entry in entries if entry.place.name == name]
            )

    def _namesakes(self, rows: list[Destination], entries: list[Entry]) -> Iterator[Pair]:
        """Several can share a name, as they do by default. Never guess which one's address is meant."""
        others = []
        for entry in entries:
            if same := next((row for row in rows if _facts(row) == _facts(entry.place)), None):
                rows.remove(same)
                yield same, entry
            else:
                others.append(entry)
        has_twin = any(_facts(row) == _facts(entry.place) for row in rows for entry in entries)
        if len(rows) == len(others) == 1 and not has_twin:
            row, entry = rows[0], others[0]
            is_replaced = not row.has_address and _is_elsewhere(row.place, entry)
            yield from [(row, None), (None, entry)] if is_replaced else [(row, entry)]
        elif (rows and others) or has_twin:
            complaint = f"could be any of the project's {entries[0].place.kind}s of that name."
            self.mistakes.add(entries[0].path, f"{complaint} Give them different names under Settings, Notifications.")
        else:
            yield from ((row, None) for row in rows)
            yield from ((None, entry) for entry in others)

    def _keep(self, row: Destination | None, entry: Entry, variable: str, url: str) -> None:
        wanted, by = entry.place, self.by
        has_other_events = row is None or set(row.event_types) != set(wanted.event_types)
        if has_other_events:
            for unknown in event_types.unknown_among(wanted.event_types):
                place = (*entry.path, "events", wanted.event_types.index(unknown))
                self.mistakes.add(place, f"is wrong: {event_types.describe_unknown(unknown)}")
        has_address = row is not None and row.has_address and "url" not in row.unreadable
        url = "" if row and has_address and url == row.url else url
        where = self._place_of(entry, variable, url) if url else row.place if row else wanted.place
        if row is None:
            self._note(
                wanted, "add", "Add the {}" + (f", with the address in {variable}." if url else "."), after=wanted
            )
            self.plan.steps.append(partial(destinations.add, self.now.project, wanted, url=url, by=by))
        elif url or has_other_events:
            types = wanted.event_types if has_other_events else row.event_types
            after = Destination(kind=row.kind, name=row.name, place=where, event_types=types)
            summary = "Change the {}" + (f", and give it the address in {variable}." if url else ".")
            self._note(row, "change", summary, before=row, after=after)
            self.plan.steps.append(partial(destinations.change, row, name=row.name, event_types=types, url=url, by=by))

        if not (has_address or url):
            other_way = f", or set {variable} and apply again" if variable else ""
            advice = f"Enter it under Settings, Notifications{other_way}."
            self._ask(wanted, "address", variable, f"sends nothing until it has an address. {advice}")
        elif _is_elsewhere(where, entry):
            message = f"The {wanted.kind} “{wanted.name}” sends to {where}, and not to {wanted.place} as the file says."
            self.plan.warnings.append(Problem("sends_elsewhere", place_of(entry.path), message))
        # When an address is entered on a webhook's page, the page shows its signing secret.
        gets_first_address = url and not (row and row.has_address)
        if wanted.kind == Kind.WEBHOOK and (gets_first_address or (row and "secret" in row.unreadable)):
            advice = "Choose “Replace the secret” on its page under Settings, Notifications, to see one."
            self._ask(wanted, "signing_secret", "", f"needs a new signing secret in its receiver. {advice}")

    def _place_of(self, entry: Entry, variable: str, url: str) -> str:
        try:
            return destinations.place_of(entry.place.kind, url)
        except Invalid as error:
            self.mistakes.add(entry.path, f"cannot use the address in {variable}. {error.message}")
            return entry.place.place

    def _note(self, place: Destination, action: Any, summary: str, **states: Destination) -> None:
        texts = {when: yaml_text.dump(describe_destination(state), compact=True) for when, state in states.items()}
        summary = summary.format(f"{place.kind} “{place.name}”")
        self.plan.note(DESTINATION_SECTIONS[place.kind][0], place.name, action, summary, **texts)

    def _ask(self, place: Destination, secret: Any, variable: str, rest: str) -> None:
        self.plan.to_enter.append(
            SecretToEnter(
                section=DESTINATION_SECTIONS[place.kind][0],
                name=place.name,
                secret=secret,
                variable=variable or None,
                message=f"The {place.kind} “{place.name}” {rest}",
            )
        )


def _facts(place: Destination) -> tuple[str, set[str]]:
    return place.place, set(place.event_types)


def _is_elsewhere(where: str, entry: Entry) -> bool:
    return entry.place.place != destinations.NO_PLACE and entry.place.place.lower() != where.lower()
