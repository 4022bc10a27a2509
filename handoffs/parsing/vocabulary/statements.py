"""Recognizes what a single sentence does: names a step, says that all is clear, or marks something as settled."""

import re

from handoffs.parsing.vocabulary.terms import MAX_TITLE, Terms, simple
from handoffs.text import lazy_pattern

NEGATED = lazy_pattern(
    r"\b(?:not|no|never|non|yet|cannot|\w+n ?t(?<=n t)|(?:do|did|is|was|has|does)nt|un(?:tested|verified|finished|done"
    r"|committed|merged|resolved|confirmed)|nicht|pas|nao|sin|не)\b|未|没|沒|ない|않|미완|미해결"
)

_VERBS = frozenset(
    """
    add address adjust apply ask audit build bump call change check choose clean commit configure confirm connect
    convert create debug decide define delete deploy disable document draft enable ensure extend extract find finish
    fix generate handle implement improve install integrate investigate load make measure merge migrate monitor move
    port prepare publish push rebase rebuild refactor release remove rename replace rerun restart restore retry review
    rewrite run send set ship split submit switch test try update upgrade upload validate verify wire write
    """.split()  # noqa: SIM905
)
# These start a heading as nouns just as often: "Test files", "Build rules".
_ALSO_NOUNS = frozenset(
    """
    address audit build call change check clean commit debug deploy document draft load merge port push release review
    run test update upgrade upload
    """.split()  # noqa: SIM905
)
_STEP = Terms("""
    ^next|then|todo|remaining|afterwards, ^to do, ^we|you|i|still need|needs|should|must|will, ^need|needs to,
    still need|needs, remains to be, ^falta|faltan|queda|quedan|pendiente|siguiente|proximo|luego, ^hay que,
    ^als nachstes, ^danach|nachste*, muss|mussen noch, fehlt|fehlen noch, ^reste|ensuite|prochain*, ^il faut|reste,
    ^нужно|надо|осталось|далее|дальше|следующ*, ^下一步|接下来|接下來|需要|还需|還需|待, ^次に|次は|残り,
    必要がある|予定$,
    ^다음, 해야|예정|필요$
""")
_PROBLEM = (
    r"(?:blockers?|blocking|issues?|problems?|bugs?|questions?|risks?|concerns?|debt|errors?|failures?|constraints?"
    r"|restrictions?|decisions?|items?|tasks?|steps?|actions?|work|todos?|changes|follow ups?|gotchas|unknowns)"
)
_QUALITY = (
    r"(?:known|open|current|other|further|more|new|active|major|critical|hard|real|remaining|outstanding|pending|next"
    r"|immediate|technical|tech|blocking|significant|unresolved|additional|specific|particular|code|or|and)"
)
_WHEN = (
    r"(?:yet|so far|currently|known|identified|found|remain|remains|remaining|left|open|pending|outstanding|needed"
    r"|required|reported|encountered|observed|made|here|now|today|for now|right now|to report|to do|else|blocking"
    r"|blocked|is|are|was|were|exists?|at (?:all|present|the moment)|(?:(?:at|in|for|from) )?this \w+|that \w+ know of)"
)
_ALL_CLEAR = lazy_pattern(
    rf"(?:currently |so far )?(?:(?:there (?:is|are|were|s)|(?:we|i) (?:have|found|see)) (?:currently )?)?"
    rf"(?:(?:no|zero)(?: {_QUALITY})* {_PROBLEM}(?: (?:or|and)(?: {_QUALITY})* {_PROBLEM})?|nothing|none|not blocked)"
    rf"(?: {_QUALITY}| {_WHEN})*"
    rf"|(?:all|everything)(?: \w+){{0,2}} (?:clear|good|green|fine|done|resolved|complete|completed|passing|pass|works)"
    rf"(?: {_WHEN})*"
)
_ALL_CLEAR_ELSEWHERE = Terms("""
    ^ningun*|nada$, ^ningun*|nada … momento|ahora|pendiente|conocido|conocida|bloqueo|problema$,
    ^sin|ningun … bloqueo*|problema*|pendientes|incidencias, ^no hay … bloqueo*|problema*|pendientes|preguntas|nada,
    ^keine|nichts$, ^keine|nichts … bekannt|offen|blocker|probleme|fragen|punkte$, ^aktuell|derzeit keine$,
    ^es gibt keine … blocker|probleme|fragen$, ^aucun|aucune|rien|ras|neant$, ^rien a signaler,
    ^aucun|aucune|rien … moment|instant|jour|connu|connue$, ^aucun|aucune|pas … blocage*|bloquant*|question*,
    ^pas de probleme*$, ^aucun probleme$, ^нет|отсутствуют|ничего$, ^пока|сейчас нет$,
    ^нет … блокеров|проблем|вопросов$, блокеров|проблем|вопросов|известных … нет$,
    ^目前|当前|當前|暂时| 无|無|暂无|暫無|没有|沒有 已知|其他|遗留|重大| 阻塞|阻塞项|阻塞问题|问题|問題|风险|待办|$,
    ^現在|現時点|今のところ| では|は| 特に| なし|無し|ない|ありません$,
    ブロッカー|問題|課題|懸念|質問 は|も| 特に| なし|無し|ない|ありません$,
    ^현재|특별히|해당| 없음|없다|없습니다$, 블로커|이슈|문제|질문|사항|작업 는|은|가|이| 없음|없다|없습니다$
""")
_SETTLED = Terms("""
    ^now|already resolved|fixed|solved|closed|answered|done|completed|complete|obsolete|withdrawn$,
    ^resolved|fixed|solved|closed|answered|done|completed|complete$,
    ^resolved|fixed|solved|closed|answered|done|completed in|on|by|via|with|as|this|today|20*, ^no longer an|a|applies,
    ^resuelto|resuelta|corregido|solucionado|hecho|completado$, ^behoben|gelost|erledigt|geklart$,
    ^resolu|resolue|corrige|fait|termine$, ^решено|решен|решена|исправлено|исправлен|сделано|готово|закрыт|закрыто$,
    ^已解决|已解決|已修复|已修復|已完成|解決済|修正済|対応済|해결됨|해결완료|수정완료, ^完成|完了|解決|완료|해결$
""")
_CLAUSES = lazy_pattern(r"[:：()（）\[\]【】—–;,|→]|\s-\s|\*\*|\.\s")
_LEAD = lazy_pattern(r"[\W\d_]*")


def _first_words(text: str) -> list[str]:
    return simple(_LEAD.sub("", text[:MAX_TITLE], count=1)).split()


def starts_with_a_verb(title: str) -> bool:
    """Return whether an English title is a step, such as "Fix the rules", and so not the name of a list."""
    first, second, *_ = *_first_words(title), "", ""
    has_object = second in ("the", "a", "an", "all", "our")
    return (first in _VERBS and bool(second) and first not in _ALSO_NOUNS) or (
        has_object and (first in _VERBS or first.endswith("ed"))
    )


def reads_as_a_step(text: str) -> bool:
    words = _first_words(text)
    is_subject = len(words) > 1 and words[1] in ("is", "was", "passes", "passed", "fails", "failed", "status", "suite")
    return bool(words) and ((words[0] in _VERBS and not is_subject) or bool(_STEP.search(" ".join(words))))


def is_all_clear(sentence: str) -> bool:
    """Return whether a sentence says that there is nothing to list, as "No known blockers" does."""
    words = simple(sentence)
    return len(sentence) < MAX_TITLE and bool(_ALL_CLEAR.fullmatch(words) or _ALL_CLEAR_ELSEWHERE.search(words))


def means_settled(status: str) -> bool:
    return bool(_SETTLED.search(simple(status)))


def is_settled(text: str) -> bool:
    """Return whether the first line of an item marks it as over, as in "Slow start (fixed in 2.1)"."""
    line = re.sub(r"`[^`]*`", "code", text[: MAX_TITLE * 2].partition("\n")[0])
    clauses = [words for clause in _CLAUSES.split(line) if (words := simple(clause))]
    if len(clauses) < 2 or re.search(r"\b(?:but|partly|partially|still|except|when|once|until|if)\b|[?？]", line, re.I):
        return False
    # Further on, a word such as "done" is more likely to be about one part of the item.
    return any(_SETTLED.search(words) for words in (*clauses[:2], clauses[-1]))
