"""Headings, prohibitions and decision records are recognized by their words, and nothing is invented."""

import pytest

from benchmarks.signal.notes import RIGHT_VALUES, gives_its_right_value
from handoffs.parsing.notes.found import MAX_FOUND
from tests.support.clients import SAMPLES
from tests.unit.parsing.test_notes import read


def cases(table):
    return [(name, text.strip()) for name, texts in table.items() for text in texts.split(";")]


def lists(text):
    return {name: value for name, value in read(text).items() if name != "fields"}


# The one about a briefing needs a database, and is among the tests of briefings.
@pytest.mark.parametrize("name", [name for name in RIGHT_VALUES if "briefing" not in name])
def test_a_sample_gives_its_right_value(name):
    assert gives_its_right_value(SAMPLES / "notes" / name)


HEADINGS = {
    "planned": """Recommended next steps for Monday; What still needs to be done; Remaining milestones;
    Follow-up needed; Next session;
        Kiln: next steps; Where to pick up; Outstanding tasks; 三、后续工作; 待办清单; 次に行うこと; 今後の予定;
        다음 세션에서 할 일; 남은 과제; Tareas pendientes; Qué falta por hacer; Nächste Schritte für morgen;
        Noch zu tun;
        Offene Aufgaben; Reste à faire; Prochaine étape; Следующие шаги; Что осталось сделать""",
    "completed": """What we built today; Bugs fixed this week; Completed milestones; 本次完成的工作; 今回やったこと;
        완료된 항목; Trabajo realizado; Lo que se hizo; Abgeschlossene Aufgaben; Ce qui a été fait; Что уже сделано""",
    "open_questions": """Questions for the client; What's not working; Decisions still pending; Known limitations;
        遗留问题; 未解決の課題; 알려진 이슈; Problemas conocidos; Dudas abiertas; Bekannte Probleme; Points bloquants;
        Открытые вопросы; Блокеры / риски""",
    "decisions": """Decisions taken with the client; Shop decisions agreed by the team; 技术决策; 設計上の決定;
    주요 결정 사항;
        Decisiones de diseño; Getroffene Entscheidungen; Décisions techniques; Принятые решения""",
    "constraints": """House rules; Things to watch out for; Common pitfalls; 开发规范; 運用ルール; 작업 규칙;
    Reglas del equipo;
        Wichtige Regeln; Pièges connus; Важные ограничения""",
    "attempted": "Approaches that failed; 失败的方案; うまくいかなかったこと; Intentos fallidos; Что не сработало",
    "artifacts": "Files touched today; 修改的文件; 関連ファイル; 변경 파일; Archivos clave; Geänderte Dateien;"
    "Ключевые файлы",
    "summary": "Current state of the kiln; 目前进度; 現在の進捗; 진행 상황; Estado del proyecto;"
    "Aktueller Status; Текущий статус",
    "goal": "Sprint goal; 项目目标; Objetivo del sprint; Projektziel; Цель",
    "fields": """Rules engine; Next.js setup; Decision tree; File upload; Job state machine; Test status;
    Why these rules;
        Previous next steps; Fix the pricing rules; Resolved questions; No blockers; How to run; Todo app design;
        规则引擎; ファイル構成; Motor de reglas; Пример задачи; Example rules""",
}


@pytest.mark.parametrize(("name", "heading"), cases(HEADINGS))
def test_a_heading_is_known_by_its_words(name, heading):
    assert list(read(f"# Pottery\n\n## {heading}\n- src/kiln.py\n")) == [name]


PROHIBITIONS = """Do not open the kiln;**Never** stack wet pots;The lid must not be lifted;
    It is hot — don't lift the lid;
    Avoid metal tools;不要打开窑门;严禁修改配置;窯を開けないこと;本番へのデプロイは禁止;가마를 열지 마세요;
    운영 DB 수정 금지;
    No abrir el horno;Nunca borres los pedidos;Den Ofen nicht anfassen;Der Deckel darf nicht offen bleiben;
    Ne pas ouvrir le four;N'ouvrez jamais le four;Не открывать печь;Нельзя менять режим"""
STATEMENTS = """The pots do not crack;Never tested on gas;Never returns null;Don't forget the cones;No user data yet;
    Added a "Do not disturb" sign;`never use` is a keyword;Do not we need cones?;No longer in use;服务不可用;不得不重启;
    不要なファイルを削除;窯が動かない;No funciona el horno;Man kann den Wert nicht ändern;Le four ne chauffe pas;
    Печь не работает;They do not, however, leak"""


@pytest.mark.parametrize("sentence", [text.strip() for text in PROHIBITIONS.split(";")])
def test_a_prohibition_is_found_under_any_heading(sentence):
    assert read(f"## Studio\n- Shelves are full\n- {sentence}\n")["constraints"] == [sentence]


@pytest.mark.parametrize("sentence", [text.strip() for text in STATEMENTS.split(";")])
def test_a_negative_statement_is_no_prohibition(sentence):
    assert lists(f"## Studio\n- {sentence}\n") == {}


@pytest.mark.parametrize(
    "heading",
    [
        *(
            "Never",
            "🚫 Don'ts",
            "What NOT to do",
            "Things to avoid",
            "Old kiln (do not touch)",
            "禁止事项",
            "やってはいけないこと",
        ),
        *("하지 말 것", "Qué no hacer", "Nicht tun", "À ne pas faire", "Чего не делать"),
    ],
)
def test_a_heading_negates_its_items_once(heading):
    note = read(f"# Pottery\n## Studio\n### {heading}\n- Lift the lid\n- Never vent early\n")

    assert note == {"constraints": [f"{heading}: Lift the lid", "Never vent early"]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## Next\n- Glaze\n- Do not fire yet", {"planned": ["Glaze"], "constraints": ["Do not fire yet"]}),
        ("## Studio\nThe vent is loose. Do not touch it.", {"constraints": ["The vent is loose. Do not touch it."]}),
        ("## Studio\n- Do not:\n  - vent\n  - stack\n- Sweep", {"constraints": ["Do not: vent", "Do not: stack"]}),
        ("## Studio\nIt is late. Never fire\nwith the door open.", {"constraints": ["Never fire with the door open."]}),
        (
            "# Log\n## Do not fire on Sundays\n## Done\n- Swept",
            {"constraints": ["Do not fire on Sundays"], "completed": ["Swept"]},
        ),
        ("## Studio\n```\nDo not edit\n```\n## Example\n- Never guess", {}),
        ("# Log\n## Kiln\nOld.\n### Next steps\n- Reline\n### Goal\nHeat", {"planned": ["Reline"]}),
        ("## Kiln\n- **Blocker:** no gas\n- **Size:** 80 l", {"open_questions": [{"question": "no gas"}]}),
        (
            "## Opening day\n- [x] Sweep\n- [ ] Price",
            {"completed": ["Opening day: Sweep"], "planned": ["Opening day: Price"]},
        ),
        ("## Tasks\n| Job | Status |\n|-|-|\n| Price | todo |", {"planned": ["Job: Price; Status: todo"]}),
        ("## Kiln\nIt is relined. The next step is a test firing.", {"planned": ["The next step is a test firing."]}),
        ("## Next steps (kiln)\n- Reline\n## Next steps (shop)\n- Price", {"planned": ["Reline", "Price"]}),
        (
            "## Next steps / questions\n- Glaze\n- Which clay?",
            {"planned": ["Glaze"], "open_questions": [{"question": "Which clay?"}]},
        ),
        ("## Next\n- Glaze (done)\n- Fire\n\nThat was a long day.\n## Kiln\nOld.", {"planned": ["Fire"]}),
        (
            "## Next\n- Fire\n\n**Why:** the order is due\n## Kiln\nOld.",
            {"planned": ["Fire\n**Why:** the order is due"]},
        ),
        ("## How to resume\n1. Read the log\n2. Finish the glaze", {"planned": ["Finish the glaze"]}),
        ("## Next\n### Fire\nSlowly.\n\n**Why slowly?**\n- Pots crack", {"planned": ["Fire: Slowly."]}),
        ("## Done\n- Swept\n## Decision\nGas\n## Validation\nLater", {"completed": ["Swept"], "decisions": ["Gas"]}),
        (
            "## Next\nIn order:\n### Fire\nSlowly.\n\n**Cones**\n- Six",
            {"planned": ["Fire: Slowly.\n\n**Cones**\n- Six"]},
        ),
        ("## Files\n- **Kiln**:\n  - `a.py`", {"artifacts": [{"path": "a.py", "summary": "Kiln"}]}),
        ("## Cracks & anti-patterns\n- Thin rims", {}),
        ("# Remaining work on the shop\n## Layout\n- Two rooms", {}),
        ("## Files\n- **read/write**: both work", {}),
    ],
)
def test_what_is_read_and_what_is_left(text, expected):
    assert lists(text) == expected


@pytest.mark.parametrize(
    "all_clear",
    [
        *(
            "No known blockers at this time.",
            "There are no open questions",
            "Nothing blocking",
            "All clear!",
            "暂无阻塞",
        ),
        *("特にありません", "현재 없음", "No hay bloqueos.", "Keine bekannt", "Aucun pour le moment", "Блокеров нет"),
    ],
)
def test_an_all_clear_is_no_question(all_clear):
    assert lists(f"## Blockers\n- {all_clear}\n- No gas until Friday") == {
        "open_questions": [{"question": "No gas until Friday"}]
    }


NYGARD = "# 4. Heat with gas\n## Status\n{}\n## Context\nNever use wood.\n## Decision\nWe will.\n## Consequences\nCost"


@pytest.mark.parametrize(
    ("status", "name"),
    [
        ("Accepted", "decisions"),
        ("Proposed", "awaiting_approval"),
        ("Superseded by 9", None),
        ("Rejected", None),
        ("Accepted. Replaces the rejected ADR 2.", "decisions"),
    ],
)
def test_a_record_is_one_decision_while_it_is_in_force(status, name):
    assert lists(NYGARD.format(status)) == ({name: ["Heat with gas: We will."]} if name else {})


@pytest.mark.parametrize(
    "record",
    [
        "# Gas\n* Status: accepted\n## Decision Drivers\n* Cost\n## Decision Outcome\nBuy\n### Consequences\n* Hot",
        "# Log\n## ADR-1: Wood\n**Status:** superseded\n**Decision:** Chop\n"
        "## ADR-2: Gas\n**Status:** accepted\n**Decision:** Buy",
        "# Gas\n## Estado\nAceptada\n## Contexto\nFrío\n## Decisión\nBuy\n## Consecuencias\nCaro",
        "# Gas\n## 状态\n已接受\n## 背景\n冷\n## 决策\nBuy\n## 后果\n贵",
    ],
)
def test_layouts_of_records(record):
    assert lists(record) == {"decisions": ["Gas: Buy"]}


def test_prohibitions_past_the_limit_stay_in_their_sections():
    note = read("".join(f"## Shelf {number}\n- Never move pot {number}\n" for number in range(MAX_FOUND + 1)))

    assert len(note["constraints"]) == MAX_FOUND
    assert note["fields"] == {f"Shelf {MAX_FOUND}": f"- Never move pot {MAX_FOUND}"}
