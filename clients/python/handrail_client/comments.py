"""A reviewer's comments on lines of an artifact, in words for a model."""

from collections.abc import Iterable

from handrail_client.records import Json


def with_comments(text: str, comments: Iterable[Json]) -> str:
    """The text, and then a paragraph for each comment with its line quoted."""
    return "\n\n".join(filter(None, [text, *map(_paragraph, comments)]))


def _paragraph(comment: Json) -> str:
    # A model knows the place in the file, and has never seen the lines of the diff numbered.
    is_in_a_file = comment.get("file") and comment.get("file_line")
    path, line = (comment["file"], comment["file_line"]) if is_in_a_file else (comment["artifact"], comment["line"])
    return f"A reviewer commented on {path}, line {line}:\n> {comment.get('quote', '')}\n{comment['text']}"
