"""Whole headings, by the field that each one fills. These are tried before the words in `cues.py`."""

# Words that a heading can gain or lose without changing its meaning.
FILLERS = """
    a an the our my we i is are was were has have been s ve this that for of session today so far just already recently
    key main important critical relevant current currently known immediate recent major
    overall primary hard active list now here work item
"""

HEADINGS = {
    "goal": """
        goal, objective, task, current task, mission, purpose, project goal, project intent, intent, what this is,
        focus, what this project is, one-line summary, original task, original request, project overview,
        what we are doing, what we are building, 我们在做什么, 我們在做什麼, 目标, 目標, 任务目标, 当前任务, 目的,
        プロジェクト概要, ゴール, 목표, ziel, aufgabe, tâche en cours, objectif, objetivo""",
    "summary": """
        summary, message, current state, status, where we are, where we left off, where I left off, left off,
        where things stand, where we stopped, progress, project status, project state, state of play, tl;dr,
        executive summary, status summary, situation, 当前状态, 當前狀態, 目前狀態, 当前进度, 项目状态, 專案狀態, 状态,
        狀態, 現在の状態, 現在の状況, 現状, 進捗, 지금 어디, 현재 상태, 현재 상황, 요약, état actuel, onde paramos,
        estado atual, estado actual, resumo, resumen, letzter bekannter zustand, aktueller stand, zusammenfassung""",
    "completed": """
        completed, completed steps, completed tasks, tasks completed, completed features, done, what was done,
        what got done, what we did, what changed, changes made, accomplished, accomplishments, what was accomplished,
        what was completed, what was built, what we built, shipped, what shipped, what works, what is working, worked,
        what worked, finished, implemented, what was implemented, fixed, bugs fixed, what was fixed, 已完成, 已完成功能,
        已完成的功能, 已完成的工作, 已完成工作, 已完成任务, 已完成事項, 已修复的问题, 已修復的問題, 已修复的重要问题,
        已修復的重要問題, 完了したこと, 完了, 完了した作業, やったこと, 완료, 완료한 일, 완료된 작업, 한 일, terminé,
        terminé cette session, erledigt, abgeschlossen, concluído, o que foi feito, completado, hecho""",
    "attempted": """
        attempted, attempts, failed, failed approaches, failed attempts, what failed, what didn't work, didn't work,
        what did not work, did not work, dead ends, errors & attempts, what we tried, tried, approaches tried,
        things tried, tried and failed, 踩过的坑, 踩過的坑, 失败的尝试, 試したこと, 失敗したこと, 시도한 것,
        실패한 시도""",
    "planned": """
        planned, next, next steps, next actions, next tasks, what's next, what to do next, up next, next up, then,
        recommended next steps, suggested next steps, recommended next actions, next session priorities,
        remaining, remaining tasks, remaining steps, what remains, pending, pending tasks, what's left, left to do,
        do these first, do this first, do next, start here next session, queue, to do, todos, still to do, action items,
        outstanding work, follow-ups, not yet done, not done, not done yet, not completed, not yet completed,
        not complete, what was not done, what was not completed, not started, not yet started, incomplete, unfinished,
        下一步, 下一步计划, 下一步計劃, 待办, 待辦, 待办事项, 待辦事項, 未完成, 次のステップ, 次にやること, 残タスク,
        未完了, 다음 할 일, 다음 단계, 할 일, 남은 작업, 미완료, prochaines actions, prochaines étapes, à faire,
        próximos passos, próximos pasos, nächste schritte""",
    "awaiting_approval": """
        awaiting approval, pending approval, needs approval, waiting for approval, waiting on approval,
        awaiting sign-off, 待审批, 承認待ち, 승인 대기""",
    "decisions": """
        decisions, decisions made, decided, architectural decisions, architecture decisions, design decisions,
        technical decisions, decision log, decisions / findings, decisions and rationale, 关键架构决策记录,
        關鍵架構決策記錄, 关键决策, 關鍵決策, 决策, 決策, 決定事項, 결정사항, 결정, architektur-entscheidungen,
        entscheidungen, decisão, decisões, decisiones, décisions prises""",
    "constraints": """
        constraints, gotchas, risk boundaries, boundaries, non-negotiables, rules, working rules, ground rules,
        user preferences, edge cases & constraints, warnings, guardrails, caveats, pitfalls, invariants, restrictions,
        conventions, coding conventions, 주의사항, 제약사항, 注意事項, 注意事项, 已知限制, 约束, 制約, 制約事項,
        coding-konventionen, regeln, contraintes, restrições, restricciones""",
    "open_questions": """
        open questions, questions, blockers, blocked, blocked on, blocked by, blockers / risks, risks / blockers,
        open items, open issues, known issues, open bugs, known bugs, uncertainties, unknowns, unresolved,
        unresolved questions, unresolved issues, outstanding questions, open decisions, decisions needed,
        pending decisions, decisions to make, 当前卡在哪, 當前卡在哪, 已知问题, 已知問題, 待确认, 未解決の問題,
        既知の問題, 미해결, 열린 질문, blocages, questions ouvertes, bekannte limitierungen, offene fragen,
        offene punkte, bloqueios, preguntas abiertas""",
    "artifacts": """
        artifacts, artefacts, files, reference files, files created, files modified, files changed, files touched,
        files edited, created files, modified files, changed files, new files, files created/modified, source files,
        files modified/created, files summary, docs, file checklist, repo layout, files to know, deliverables,
        重要文件位置, 重要文件, 关键文件, 重要檔案, 主要ファイル, 変更ファイル, 수정된 파일, 주요 파일,
        fichiers modifiés, kritische dateien, wichtige dateien, arquivos modificados, archivos modificados""",
    "acceptance": "acceptance, acceptance criteria, success criteria, definition of done, done when, 验收标准",
    "sources": "sources, references, links, 参考资料, 参考資料",
    "checks": "checks",
    "passed": "verified, what was verified",
    "not_performed": "unknown, untested, unverified, not performed, 未测试, 未測試, 未验证, 未検証, 未テスト, 미검증",
    "observations": "observations, findings",
    "allowed_next_action": "allowed next action",
    "reason": "reason",
    "return_when": "return when",
    "phase": "phase, current phase",
    # These say nothing of what is under them, so their subheadings decide.
    "group": """
        context, overview, details, notes, lessons, lessons from this run, lessons learned, testing, tests,
        verification, plan, continue here""",
}

# In a transfer or delegation these are the document's own names for the allowed next action.
NEXT_ACTION_ALIASES = ("nexttask", "nextaction", "nextstep", "task")
