"""Words with which agents say how a job went, in English, German, French, Spanish, Russian, Chinese, Japanese and
Korean. They only tip the balance: in another language, the structure of the handoffs decides alone.
"""

import re
from collections.abc import Sequence
from enum import IntEnum

from handoffs.text import lazy_pattern, words


class Tone(IntEnum):
    DONE = 1  # the job was carried out
    NEUTRAL = 0
    NEGATIVE = -1  # something is denied, which a useful answer can do too
    FAILING = -2  # the job could not be done, or is handed back
    AGAIN = -3  # the same thing is being said or tried once more


class _Cues:
    """Whole words, and for scripts that do not set words apart, pieces of text. A word ending in `*` is a stem."""

    def __init__(self, spaced: str, unspaced: str) -> None:
        self._spaced, self._unspaced = spaced, unspaced
        entries = [entry.replace("_", " ") for entry in spaced.split()]
        self._words = frozenset(entry for entry in entries if " " not in entry and not entry.endswith("*"))
        longer = [each[:-1] if each.endswith("*") else f"{each} " for each in entries if each not in self._words]
        self._stems_and_phrases = lazy_pattern(f" (?:{'|'.join(longer)})")
        self._pieces = unspaced.split()

    def __or__(self, other: "_Cues") -> "_Cues":
        return _Cues(f"{self._spaced} {other._spaced}", f"{self._unspaced} {other._unspaced}")

    def occur_in(self, text: str, found: Sequence[str]) -> bool:
        if not self._words.isdisjoint(found):
            return True
        if self._stems_and_phrases.search(f" {' '.join(found)} "):
            return True
        return not text.isascii() and any(piece in text for piece in self._pieces)


_AGAIN = _Cues(
    """again still retry retrying retried resending rechecked re_checked re_check once_more one_more_time as_before
    as_i_said another_look not_yet unchanged erneut nochmal* noch_einmal immer_noch noch_immer weiterhin wieder
    toujours_pas encore à_nouveau de_nouveau todavía aún sigue_sin siguen_sin sigue_igual otra_vez de_nuevo
    nuevamente снова опять повторно по_прежнему всё_ещё все_еще ещё_раз еще_раз""",
    "仍 依然 再次 再试 重试 还是 还没 まだ 再度 もう一度 再試行 相変わらず 여전히 아직 다시 재시도",
)
_FAILING = _Cues(
    """cannot can_t couldn_t could_not unable failed fails failing timed_out stuck unresolved unavailable pending
    waiting no_luck not_ours not_mine not_my not_our not_something your_side your_end your_team yours it_back this_back
    kann_nicht können_nicht konnte_nicht nicht_möglich nicht_zuständig fehlgeschlagen ungelöst impossible échec échoué
    ne_peux ne_peut ne_pouvons en_attente no_puedo no_podemos no_pude no_se_puede no_se_pudo imposible falló pendiente
    sin_resolver не_могу не_можем не_удал* невозможно""",
    "无法 不能 失败 未能 不属于 退回 できません できない 失敗 担当外 未解決 差し戻 실패 불가 못했 못합",
)
_NEGATIVE = _Cues(
    """no not nothing none never neither nor t rather_than instead nicht nichts kein* sondern pas rien aucun* nada
    ningún ninguna ninguno не нет ничего""",
    "不 没 未 ません ない 않 없 아닙",
)
_DONE = _Cues(
    """done finished complete completed resolved solved fixed handled answered processed ready success* succeeded passed
    sent saved created added updated written attached delivered booked merged ok okay erledigt
    fertig abgeschlossen behoben gelöst beantwortet erfolgreich fait terminé* résolu* traité* prêt* envoyé* hecho listo
    lista resuelto completad* terminad* enviad* готов* сделано выполнен* решен* заверш*""",
    "完成 已解决 已处理 成功 完了 済み 解決しました 완료 해결했 성공",
)
_ANY = _AGAIN | _FAILING | _NEGATIVE | _DONE
# A word such as "fixed" reports nothing when it says what ought to happen.
_WISHED = lazy_pattern(r"\b(?:be|get|is it|once|when|until|if)(?: \w+){0,2} \w+(?:ed|ne|nt|dy)\b")

_TRIES = r"attempt|try|retry|retries|versuch|tentative|essai|intento|reintento|попытка|시도"
_ROUNDS = r"round|iteration|pass|turn|cycle|depth|level|reminder|runde|durchlauf|tour|itération|ronda|iteración|раунд"
_NUMBER = r"[\s_:#=.-]{0,3}(?:no\.? ?|number |count: )?\d{1,6}(?: ?(?:of|/|von|de|sur|из) ?\d{1,6})?"
_ATTEMPT = lazy_pattern(
    rf"(?<![^\W_])(?:{_TRIES})s?{_NUMBER}|\b\d\w{{0,5}}\.? (?:{_TRIES})\b"
    r"|第 ?\d{1,6} ?次|\d{1,6} ?(?:回目|번째 시도)",
    re.I,
)
_ROUND = lazy_pattern(rf"(?<![^\W_])(?:{_ROUNDS}){_NUMBER}|第 ?\d{{1,6}} ?轮", re.I)
# Most texts have none of these, and looking for them is several times faster than the patterns above.
_TRY_WORDS, _ROUND_WORDS = (*_TRIES.split("|"), "第", "回目"), _ROUNDS.split("|")
_ROUND_ANYWHERE = lazy_pattern(f"(?:{_ROUNDS}){_NUMBER}")


def _may_have_counter(text: str) -> bool:
    has = text.lower().__contains__
    return any(map(has, _TRY_WORDS)) or (any(map(has, _ROUND_WORDS)) and bool(_ROUND_ANYWHERE.search(text.lower())))


def without_counters(text: str) -> str:
    return _ROUND.sub("", _ATTEMPT.sub("", text)) if _may_have_counter(text) else text


def tone_of(text: str) -> Tone:
    """Return the gravest tone in a short text. "Done, no errors" is done, and "not done" is failing."""
    found = words(text)
    if _may_have_counter(text) and _ATTEMPT.search(text):
        return Tone.AGAIN
    if not _ANY.occur_in(text, found):
        return Tone.NEUTRAL
    if _AGAIN.occur_in(text, found):
        return Tone.AGAIN
    if _FAILING.occur_in(text, found):
        return Tone.FAILING
    is_negative = _NEGATIVE.occur_in(text, found)
    if not _DONE.occur_in(text, found):
        return Tone.NEGATIVE if is_negative else Tone.NEUTRAL
    clauses = [(clause, words(clause)) for clause in re.split(r"[.,;:!?\n。，、；]", _WISHED.sub("", text.casefold()))]
    denials = [_NEGATIVE.occur_in(*clause) for clause in clauses if _DONE.occur_in(*clause)]
    if not denials:
        return Tone.NEGATIVE if is_negative else Tone.NEUTRAL
    return Tone.FAILING if all(denials) else Tone.DONE
