"""The full-text index: FTS5 on SQLite, and a `tsvector` with GIN on PostgreSQL.

Neither database can return the newest matches of a common word or a prefix without reading every match. So the index is
split into partitions, called shelves, each for one project, one subject and one range of keys. Every token is prefixed
with its shelf's name. A search reads shelves from the newest until it has enough results. It reads only its own
projects' shelves, or those of `combined.py`.
"""

import json
import threading
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, chain, islice

from django.db import connection, transaction

from handrail.search import fts5_levels
from handrail.search.subjects import Subject
from handrail.search.words import Term, tokens_in

# An entry's id packs its project, its subject's code and its key. Dropping the id's lowest bits gives its shelf.
_KEY_BITS, _CODE_BITS, _SHELF_BITS = 38, 3, 14
# A `tsvector` holds at most 1 MB. The same limits apply on SQLite, so that both databases find the same results.
MOST_TOKENS, MOST_BYTES = 30_000, 600_000
_FEW = 100
_READ_AT_ONCE = 25  # entries, each of which may be `MOST_BYTES` long
_MERGE_PAGES = 100  # in a step
_SWEEP_LOCK = 0x73776570  # any number, the same in every process


def id_of(project_id: int, code: int, key: int) -> int:
    return (project_id << _CODE_BITS | code) << _KEY_BITS | key


def ids_of(project_id: int) -> tuple[int, int]:
    """Return the lowest and the highest id that the project's entries can have."""
    return id_of(project_id, 0, 0), id_of(project_id + 1, 0, 0) - 1


def parts_of(entry_id: int) -> tuple[int, int, int]:
    """Return what `id_of` was given."""
    place, key = divmod(entry_id, 1 << _KEY_BITS)
    return *divmod(place, 1 << _CODE_BITS), key


@lru_cache(4096)
def _name(shelf: int) -> str:
    place, run = divmod(shelf, 1 << (_KEY_BITS - _SHELF_BITS))
    return f"{place:x}y{run:x}z"


def entry(project_id: int, subject: Subject, key: int, texts: Iterable[str]) -> tuple[int, str]:
    """Return an index entry's id and tokens. Passing an entry with no tokens to `put` removes it from the index."""
    entry_id = id_of(project_id, subject.code, key)
    shelf, tokens, found = _name(entry_id >> _SHELF_BITS), dict[str, None](), tokens_in(texts)
    while len(tokens) < MOST_TOKENS and (more := dict.fromkeys(islice(found, MOST_TOKENS - len(tokens)))):
        tokens |= more
    words = shelf + f" {shelf}".join(tokens) if tokens else ""
    if len(words.encode()) > MOST_BYTES:
        sizes = accumulate(len(shelf) + len(token.encode()) for token in tokens)
        words = " ".join(shelf + token for token, size in zip(tokens, sizes, strict=True) if size <= MOST_BYTES)
    return entry_id, words


def moved(words: str, entry_id: int, new_id: int) -> str:
    """Return an entry's tokens as they would be on the shelf of another id."""
    return f" {words}".replace(f" {_name(entry_id >> _SHELF_BITS)}", f" {_name(new_id >> _SHELF_BITS)}")[1:]


def entries_between(first: int, last: int) -> Iterator[tuple[int, str]]:
    """Yield the entries with ids in this range, from the last down."""
    words = "words" if connection.vendor == "sqlite" else "array_to_string(tsvector_to_array(words), ' ')"
    while last >= first:
        with connection.cursor() as cursor:
            cursor.execute(
                f"SELECT rowid, {words} FROM handrail_search_words"
                " WHERE rowid BETWEEN %s AND %s ORDER BY rowid DESC LIMIT %s",
                [first, last, _READ_AT_ONCE],
            )
            some = cursor.fetchall()
        yield from some
        last = (some[-1][0] if some else first) - 1


def put(entries: dict[int, str]) -> None:
    kept = sorted((entry_id, words) for entry_id, words in entries.items() if words)
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.executemany("DELETE FROM handrail_search_words WHERE rowid = %s", [(each,) for each in entries])
            cursor.executemany("INSERT INTO handrail_search_words (rowid, words) VALUES (%s, %s)", kept)
        else:
            cursor.execute("DELETE FROM handrail_search_words WHERE rowid = ANY(%s::bigint[])", [list(entries)])
            cursor.executemany(
                "INSERT INTO handrail_search_words VALUES (%s, array_to_tsvector(string_to_array(%s, ' ')))", kept
            )
        # Writers of different projects share the combined shelves. Adding them in one order prevents a deadlock.
        for shelf in sorted({entry_id >> _SHELF_BITS for entry_id, _ in kept}):
            cursor.execute("INSERT INTO handrail_search_shelves VALUES (%s) ON CONFLICT DO NOTHING", [shelf])


def forget(project_id: int) -> None:
    first, last = ids_of(project_id)
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM handrail_search_words WHERE rowid BETWEEN %s AND %s", [first, last])
        shelves = [first >> _SHELF_BITS, last >> _SHELF_BITS]
        cursor.execute("DELETE FROM handrail_search_shelves WHERE shelf BETWEEN %s AND %s", shelves)


def shelves(project_ids: Collection[int]) -> dict[tuple[int, int], list[int]]:
    """Return the shelves of each (project id, subject code), newest first, for the range of ids that these span."""
    found: dict[tuple[int, int], list[int]] = {}
    first, last = ids_of(min(project_ids))[0], ids_of(max(project_ids))[1]
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT shelf FROM handrail_search_shelves WHERE shelf BETWEEN %s AND %s ORDER BY shelf DESC",
            [first >> _SHELF_BITS, last >> _SHELF_BITS],
        )
        for (shelf,) in cursor.fetchall():
            found.setdefault(divmod(shelf >> (_KEY_BITS - _SHELF_BITS), 1 << _CODE_BITS), []).append(shelf)
    return found


def shelves_for(keys: int) -> int:
    """Return how many shelves this many consecutive keys fill."""
    return keys >> _SHELF_BITS


def find(terms: list[Term], on: list[int], most: int) -> list[int]:
    """Return the keys of the newest entries on these shelves that contain every term.

    Tokens never contain a quote or a backslash, so they need no escaping in the match expression.
    """
    found = (_in_sqlite if connection.vendor == "sqlite" else _in_postgresql)(terms, on, most)
    return [entry_id % (1 << _KEY_BITS) for entry_id in islice(found, most)]


def find_on_each(terms: list[Term], on: list[int], most: int) -> list[list[int]]:
    """Return the keys of the newest matches on each of these shelves, with one statement for them all."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute(
                "SELECT (SELECT group_concat(rowid) FROM (SELECT rowid FROM handrail_search_words"
                " WHERE handrail_search_words MATCH query.value ORDER BY rowid DESC LIMIT %s))"
                " FROM json_each(%s) AS query ORDER BY query.key",
                [most, json.dumps(_fts5_queries(on, terms))],
            )
        else:
            cursor.execute(
                "SELECT (SELECT string_agg(hit.rowid::text, ',') FROM (SELECT rowid FROM handrail_search_words"
                " WHERE words @@ query ORDER BY rowid + 0 DESC LIMIT %s) AS hit)"
                " FROM unnest(%s::text[]::tsquery[]) WITH ORDINALITY AS queries(query, place) ORDER BY place",
                [most, [_tsquery(shelf, terms) for shelf in on]],
            )
        return [_keys_in(ids) if ids else [] for (ids,) in cursor.fetchall()]


def _keys_in(ids: str) -> list[int]:
    return sorted([int(entry_id) % (1 << _KEY_BITS) for entry_id in ids.split(",")], reverse=True)


def _fts5_queries(on: list[int], terms: list[Term]) -> list[str]:
    around_names = " AND ".join([f'"\0{term.token}"{"*" * term.is_prefix}' for term in terms]).split("\0")
    return [_name(shelf).join(around_names) for shelf in on]


def _tsquery(shelf: int, terms: list[Term]) -> str:
    return " & ".join(f"'{_name(shelf)}{term.token}'{':*' * term.is_prefix}" for term in terms)


def _in_sqlite(terms: list[Term], on: list[int], most: int) -> Iterator[int]:
    """Search each shelf in turn.

    FTS5 reads every match of a prefix. So if one term is rare, only that term is looked up, and its few entries are
    checked for the other terms.
    """
    if len(terms) == 1:
        # A rare word would take a statement for each shelf. A common one is found on the first.
        for some in (on[2**power - 1 : 2 ** (power + 1) - 1] for power in range(len(on).bit_length())):
            yield from chain.from_iterable(find_on_each(terms, some, most))
        return
    terms = list(terms)
    for shelf in on:
        rare = next((term for term in terms if _is_rare(term, shelf)), None)
        if rare:
            terms.sort(key=lambda term: term != rare)  # it is likely to be rare on the next shelf too
        yield from _matching(shelf, terms[:1], terms[1:], most) if rare else _matching(shelf, terms, [], most)


def _is_rare(term: Term, shelf: int) -> bool:
    # Count the whole word first, which is quick. If the word is common, then so is the prefix.
    forms = dict.fromkeys([Term(term.token, False), term])
    return all(len(_matching(shelf, [form], [], _FEW)) < _FEW for form in forms)


def _matching(shelf: int, looked_up: list[Term], checked: list[Term], most: int) -> list[int]:
    name, [query] = _name(shelf), _fts5_queries([shelf], looked_up)
    checks = " AND instr(' ' || words || ' ', %s)" * len(checked)
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT rowid FROM handrail_search_words WHERE handrail_search_words MATCH %s{checks}"
            " ORDER BY rowid DESC LIMIT %s",
            [query, *(f" {name}{term.token}{'' if term.is_prefix else ' '}" for term in checked), most],
        )
        return [entry_id for (entry_id,) in cursor.fetchall()]


def _in_postgresql(terms: list[Term], on: list[int], most: int) -> Iterator[int]:
    queries = [_tsquery(shelf, terms) for shelf in on]
    with connection.cursor() as cursor:
        # The lateral join takes the shelves in turn and stops at the limit. `+ 0` stops the planner from scanning the
        # primary key.
        cursor.execute(
            "SELECT hit.rowid FROM unnest(%s::text[]::tsquery[]) AS query, LATERAL (SELECT rowid FROM"
            " handrail_search_words WHERE words @@ query ORDER BY rowid + 0 DESC LIMIT %s) AS hit LIMIT %s",
            [queries, most, most],
        )
        return iter([entry_id for (entry_id,) in cursor.fetchall()])


def sweep(stopping: threading.Event) -> bool:
    """Rewrite the index, because both databases keep the words of deleted entries in it. Return whether it finished."""
    return _merge(stopping) if connection.vendor == "sqlite" else _reindex()


def _merge(stopping: threading.Event) -> bool:
    with transaction.atomic(), connection.cursor() as cursor:
        # FTS5 does not merge a lone segment, even if it holds markers of deleted words. This adds a second one.
        cursor.execute("INSERT INTO handrail_search_words (rowid, words) VALUES (0, 'x')")
        cursor.execute("DELETE FROM handrail_search_words WHERE rowid = 0")
    # A negative count starts a full merge. The steps are short, so that other writers get a turn.
    pages = -_MERGE_PAGES
    while not stopping.is_set():
        with transaction.atomic(), connection.cursor() as cursor:
            if pages < 0:
                fts5_levels.drop_empty()
            before = connection.connection.total_changes
            cursor.execute(
                "INSERT INTO handrail_search_words (handrail_search_words, rank) VALUES ('merge', %s)", [pages]
            )
            if connection.connection.total_changes - before < 2:
                return True
        pages = _MERGE_PAGES
        stopping.wait(0.01)
    return False


def _reindex() -> bool:
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_lock(%s)", [_SWEEP_LOCK])
        if not cursor.fetchone()[0]:
            return False
        try:
            for left in ("ccnew", "ccold"):  # left over by an interrupted sweep
                cursor.execute(f"DROP INDEX CONCURRENTLY IF EXISTS handrail_search_gin_{left}")
            cursor.execute("REINDEX INDEX CONCURRENTLY handrail_search_gin")
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_SWEEP_LOCK])
    return True
