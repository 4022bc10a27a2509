"""Answers what Slack delivers: a click, a submitted form or the `/handrail` command."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import Error, connection

from decisions.models import Review
from handoffs import clock
from handoffs.credentials import remove_credentials
from handoffs.digests import digest
from handoffs.errors import Refused
from handoffs.parsing.text import storable
from handrail.slack import deciding, following, linking
from handrail.slack.api import AS_TEXT, Api, SlackError
from handrail.slack.linking import SlackUser
from handrail.slack.messages import blocks, drawing
from handrail.slack.messages.blocks import Block
from handrail.slack.messages.drawing import Content
from handrail.slack.models import Click, Message
from handrail.slack.offers import Seen

logger = logging.getLogger(__name__)

Payload = dict[str, Any]
MOST_UNFINISHED = 200  # clicks that have been acknowledged
_ENTER_CODE = "enter_code"
_OPEN_A_FORM = ("reject", "answer", _ENTER_CODE)
_REMEMBER_CLICKS = timedelta(days=1)


@dataclass(frozen=True)
class Interaction:
    action: str  # the button's or the form's id
    is_submission: bool
    user: SlackUser
    channel_id: str
    value: str  # what the button carried
    typed: dict[str, str]
    trigger_id: str  # Each interaction has its own, so a repeated envelope has the same one.


def _read(payload: Payload) -> Interaction | None:
    person = payload["user"]
    # In a channel that is shared with another organization, the user's workspace is not the app's.
    team_id = person.get("team_id") or payload["team"]["id"]
    user = SlackUser(team_id, person["id"], storable(person.get("username") or person["id"]))
    if payload["type"] == "block_actions":
        action, channel = payload["actions"][0], (payload.get("channel") or {}).get("id", "")
        return Interaction(
            action["action_id"], False, user, channel, action.get("value", ""), {}, payload["trigger_id"]
        )
    if payload["type"] != "view_submission":
        return None
    view = payload["view"]
    channel, _, value = view["private_metadata"].partition(" ")
    inputs = {name: block[name] for name, block in view["state"]["values"].items()}
    typed = {name: (each.get("selected_option") or each).get("value") or "" for name, each in inputs.items()}
    return Interaction(view["callback_id"], True, user, channel, value, typed, payload["trigger_id"])


class Interactions:
    def __init__(self, api: Api, on_change: Callable[[], None]) -> None:
        self._api, self._on_change = api, on_change
        # A form must open within three seconds of its click, so it does not queue behind verdicts that wait for a lock.
        self._opening = ThreadPoolExecutor(4, "slack-forms")
        self._writing = ThreadPoolExecutor(2, "slack-verdicts")
        self._room = threading.Semaphore(MOST_UNFINISHED)

    def close(self) -> None:
        """Finish the clicks that were acknowledged, since Slack will not deliver them again."""
        self._writing.shutdown()
        self._opening.shutdown(wait=False, cancel_futures=True)

    def receive(self, type: str, payload: Payload, acknowledge: Callable[[Payload | None], None]) -> None:
        """Acknowledge the envelope without using the database or the network. Slack waits only three seconds."""
        try:
            interaction = _read(payload) if type == "interactive" else None
            reply = _reply_to_command(payload) if type == "slash_commands" else _mistakes(interaction)
        except (LookupError, TypeError, AttributeError):
            logger.warning("Slack delivered something that Handrail cannot read, and it was ignored.")
            interaction = reply = None
        # A click on a link is delivered too, and needs nothing more.
        if interaction and not reply and interaction.action in ("approve", *_OPEN_A_FORM):
            opens = interaction.action in _OPEN_A_FORM and not interaction.is_submission
            pool, step = (self._opening, self._open_form) if opens else (self._writing, self._act)
            if not self._room.acquire(blocking=False):
                logger.warning("Too many clicks in Slack are waiting, so one was not acknowledged.")
                return
            # After `close` this raises, so the envelope is not acknowledged and Slack shows that the click failed.
            pool.submit(self._run, step, interaction).add_done_callback(lambda _: self._room.release())
        acknowledge(reply)

    def _run(self, step: Callable[[Interaction], None], interaction: Interaction) -> None:
        try:
            try:
                step(interaction)
            except Refused as refusal:
                self._refuse(interaction, refusal)
        except Exception as error:
            expected = isinstance(error, Error | SlackError)
            logger.error("A click in Slack failed: %s", error, exc_info=not expected)
            self._tell(interaction, drawing.notice("That did not work. Try it again.", "", *_typed_words(interaction)))
        finally:
            connection.close()

    def _open_form(self, click: Interaction) -> None:
        metadata = f"{click.channel_id} {click.value}"
        if click.action == _ENTER_CODE:
            hint = "Enter only a code that Handrail has just shown to you, signed in as yourself."
            code = blocks.text_input("code", "Code", hint=hint, multiline=False)
            view = blocks.modal(_ENTER_CODE, "Link your account", "Link", metadata, code)
        else:
            review, _ = deciding.check(click.user, click.action, Seen.read(click.value))
            view = _verdict_form(review, click.action, metadata)
        try:
            self._api.call("views.open", trigger_id=click.trigger_id, view=view)
        except SlackError as error:
            if error.code != "exchanged_trigger_id":  # The envelope was repeated, and the form is open already.
                raise

    def _act(self, interaction: Interaction) -> None:
        now, user = clock.now(), interaction.user
        if not Click.objects.get_or_create(key=digest([user.id, interaction.trigger_id]), defaults={"at": now})[1]:
            return
        Click.objects.filter(at__lt=now - _REMEMBER_CLICKS).delete()
        if interaction.action == _ENTER_CODE:
            deciding.require_workspace(user)
            person = linking.enter_code(user, interaction.typed.get("code", ""))
            self._tell(interaction, drawing.notice(f"You are linked to {person.username} in Handrail."))
        else:
            deciding.decide(user, interaction.action, Seen.read(interaction.value), interaction.typed)
            self._on_change()

    def _refuse(self, interaction: Interaction, refusal: Refused) -> None:
        if refusal.code in (deciding.NOT_LINKED, "wrong_code", "no_link_request"):
            self._tell(interaction, _invitation(interaction.user, refusal.message))
            return
        address = ""
        if interaction.action != _ENTER_CODE and refusal.code not in ("bad_button", "not_found", "other_workspace"):
            review = deciding.find_card(Seen.read(interaction.value))
            address = drawing.address_of(review)
            following.redraw(Message.objects.filter(review=review))
            self._on_change()
        self._tell(interaction, drawing.notice(refusal.message, address, *_typed_words(interaction)))

    def _tell(self, interaction: Interaction, content: Content) -> None:
        """Tell only the user who acted."""
        user_id = interaction.user.id
        try:
            try:
                self._api.call(
                    "chat.postEphemeral", channel=interaction.channel_id, user=user_id, parse="none", **content
                )
            except SlackError:
                # `/handrail` can be typed in a channel that the app is not in.
                self._api.call("chat.postMessage", channel=user_id, **content, **AS_TEXT)
        except SlackError as error:
            logger.warning("The Slack user %s could not be answered: %s", user_id, error)


def _reply_to_command(payload: Payload) -> Payload:
    user = SlackUser(payload["team_id"], payload["user_id"], storable(payload["user_name"]))
    return {"response_type": "ephemeral", **_invitation(user, "To decide cards here, link your Handrail account.")}


def _invitation(user: SlackUser, opening: str) -> Content:
    link = blocks.button("1. Link your account", "link", url=linking.address_for(user), style="primary")
    steps = "Confirm the link in Handrail, and then enter the code that it shows you."
    return drawing.notice(
        f"{opening} {steps}", "", blocks.buttons(link, blocks.button("2. Enter the code", _ENTER_CODE))
    )


def _verdict_form(review: Review, verdict: str, metadata: str) -> Block:
    title = blocks.rich(blocks.paragraph(label=blocks.cut(review.title, 300)))
    if verdict == "reject":
        reason = blocks.text_input("reason", "Why?", hint="The agent will work from this.")
        return blocks.modal(verdict, "Reject", "Reject", metadata, title, reason)
    options, hint = review.detail["options"], "Every agent that works on this task from now on gets it word for word."
    choice = [blocks.choice_input("option", "Choose one", options)] if options else []
    answer = blocks.text_input(
        "answer", "Or write your own" if options else "Your answer", hint=hint, optional=bool(options)
    )
    return blocks.modal(verdict, "Answer", "Send the answer", metadata, title, *choice, answer)


def _mistakes(interaction: Interaction | None) -> Payload | None:
    """Return the reply that keeps a form open, if it was not filled in properly."""
    if interaction is None or not interaction.is_submission:
        return None
    given = [name for name, value in interaction.typed.items() if value.strip()]
    if interaction.action == "reject" and not given:
        errors = {"reason": "Give a reason. The agent will work from it."}
    elif interaction.action == "answer" and len(given) != 1:
        errors = {"answer": "Choose an option or write your own answer, not both." if given else "Give an answer."}
    else:
        return None
    return {"response_action": "errors", "errors": errors}


def _typed_words(interaction: Interaction) -> list[Block]:
    """The form has closed by now, so give back what was typed in it."""
    words = interaction.typed.get("reason") or interaction.typed.get("answer")
    return [blocks.rich(*blocks.labelled("You wrote:", remove_credentials(storable(words))[0]))] if words else []
