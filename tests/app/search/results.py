import html
import re
from urllib.parse import urlencode

from django.db import connection


def page_for(person, typed, **filters):
    return person.browser.read(f"/search?{urlencode({'q': typed, **filters})}")


def found(person, typed, **filters):
    """The last part of each result's address: a ref, or a handoff's id."""
    return re.findall(r'class="row-link" href="[^"]*/([^"/]+)"', page_for(person, typed, **filters))


def marked(person, typed, **filters):
    return [html.unescape(text) for text in re.findall("<mark><bdi>(.*?)</bdi>", page_for(person, typed, **filters))]


def note(agent, summary, **fields):
    return agent.hand_off("scribe", None, None, kind="note", summary=summary, sources=[], **fields)["id"]


def indexed_words():
    with connection.cursor() as cursor:
        cursor.execute("SELECT CAST(words AS text) FROM handrail_search_words")
        return " ".join(words for (words,) in cursor.fetchall())
