"""The words that show what a heading is about. `Terms` explains the notation.

The languages are English, Spanish, German, French, Russian, Chinese, Japanese and Korean, in that order.

Most words decide only in a certain place: "Design rules" is about rules, and "Rules engine" is not. So a noun is tied
to the end of the heading in English, German, Chinese, Japanese and Korean, and to its start in the other languages.
"""

from typing import NamedTuple

from handoffs.parsing.vocabulary.terms import Terms


class Cue(NamedTuple):
    field: str  # empty for headings that only look like those of a later row
    anywhere: Terms  # these decide wherever they stand, even in a label or a subheading
    placed: Terms  # these are sought in the heading without its fillers, up to its first preposition
    is_weak: bool = False  # in a heading with two meanings, the other one wins


def _cue(field: str, anywhere: str = "", placed: str = "", *, is_weak: bool = False) -> Cue:
    return Cue(field, Terms(anywhere), Terms(placed), is_weak)


# Words that a heading can gain or lose at either end without changing its meaning.
FILLER = Terms("""
    a|an|the|our|my|your|we|i|you|is|are|was|were|has|have|had|been|s|ve|re|this|that|these|some|all|any|other|more|most,
    what|whats|got|get|just|already|recently|currently|still|so far|now|right now|here|today|yet|exact|exactly|very,
    key|main|important|critical|relevant|current|immediate|recent|latest|major|minor|overall|primary|hard|active|top,
    suggested|recommended|concrete|possible|potential|likely|optional|additional|general|quick|brief|short|notable,
    list|summary|overview of, list|log|session|project|handoff|handover|work|working|item|items|thing|things|stuff,
    in|for|of|from this|the|today session|run|conversation, this week|sprint|round|time|session,
    actual|actuales|clave|principal*|importante*|inmediat*,
    el|la|los|las|lo|que|se|ha|esta|sesion|proyecto|del|ya|cosas|trabajo|recomendad*|sugerid*,
    der|die|das|dieser|diese|wurde|ist|noch|bereits|aktuell*|wichtig*|sitzung|projekt|bisher|empfohlen*,
    le|les|l|ce|cette|qui|qu|il|ete|est|deja|actuel*|cle|cles|important*|projet|du|travail|immediat*,
    что|уже|еще|было|текущ*|ключев*|важн*|основн*|главн*|этой|сесси*|проекта|работа|работы,
    当前|當前|目前|本次|本轮|本輪|这次|這次|今日|今天|最近|近期|最新|关键|關鍵|重要|主要|核心|相关|相關|建议|建議|推荐,
    会话|會話|项目|專案|的|工作|内容|內容|事项|事項|列表|清单|清單|记录|記錄|紀錄,
    現在|今回|本日|直近|主な|重要な|主要な|関連|セッション|プロジェクト|の|こと|もの|作業|一覧|リスト|メモ,
    현재|이번|오늘|최근|주요|핵심|중요|중요한|관련|세션에서|세션|프로젝트|작업|사항|내용|목록|내역|항목|것들|것
""")
# Nouns that say no more than that a list follows.
TASKS = Terms("""
    task|tasks|step|steps|action|actions|checklist|order, tarea*|paso|pasos|aufgaben|schritt*|tache*|etape*|задач*|шаг*,
    任务|任務|步骤|步驟|タスク|手順|ステップ|단계|태스크
""")
PREPOSITION = Terms("""
    for|of|in|from|to|before|after|about|on|with|by|during|at|since|when|if|until|that|which|we|you|i|made|taken,
    confirmed|agreed|required|needed|learned|identified|recorded|noted|worth,
    para|de|del|en|antes|sobre|fur|zur|zum|im|vor|nach|bei|aus|pour|du|des|dans|avant|apres|sur|для|по|в|на|перед|после
""")

# Headings over reasons, options and instructions. What is under them explains the work, and is not part of it.
EXPLAINS = Terms("""
    ^why, ^how, rationale$, ^rationale, reasoning$, ^reason|reasons, motivation$, ^background, background$, ^context$,
    ^justification, ^root cause*, ^note|notes$, trade-offs$, tradeoffs$, ^benefits$, ^impact$,
    ^expected result*|outcome*,
    ^por que, ^porque, ^como, ^motivo*, ^razon*, ^contexto$, ^antecedentes, ^nota|notas$, ^warum, ^wieso, ^wie,
    ^begrundung*, ^hintergrund, ^grund|grunde$, ^kontext$, ^pourquoi, ^comment, ^raison*, ^contexte$, ^почему, ^зачем,
    ^как, ^причин*, ^обоснование, ^контекст$, 为什么|為什麼|为何|為何|如何, 原因|理由|背景|経緯$, なぜ, ^왜,
    이유|배경|근거$
""")
# Headings over text that does not describe this work as it now is. Nothing at all is taken from under them.
NOT_IN_FORCE = Terms("""
    template|templates|example|examples|sample|archive|archived|obsolete|outdated|superseded|deprecated|lifted|changelog,
    history, ^old|older|previous|prior|earlier|past, alternative|alternatives, ^option|options, options$, ^pros, ^cons,
    plantilla|ejemplo*|historial|historico|anterior*|obsolet*|alternativa*|opcion*,
    vorlage|beispiel*|archiv|verlauf|historie|fruhere*|vorherige*|veraltet*|alternativen|optionen,
    modele|exemple*|historique|precedent|precedente*|ancien*, шаблон*|пример*|архив*|история|предыдущ*|устаревш*,
    альтернатив*|вариант*, 模板|範本|示例|範例|历史|歷史|归档|歸檔|已废弃|备选|備選|候选, ^之前|此前|上一次|上次|旧|舊,
    テンプレート|履歴|過去|アーカイブ|以前|代替案|選択肢, ^前回, 템플릿|예시|이력|과거|대안, ^이전|앞선|지난
""")
# Headings whose items would mean the opposite without them.
FORBIDS = Terms("""
    not to, to not, to avoid, must|should not|never, ^do not, ^don't, ^dont|donts, ^don'ts, ^never, ^avoid, ^hands off,
    off limits, out of scope, ^not in scope, ^what … never|shouldn|mustn, non goal|goals,
    forbidden|prohibited|prohibitions|banned|disallowed,
    ^not allowed, anti patterns, antipatterns, no gos, ^no go$,
    no hacer|tocar|modificar|usar|cambiar|romper|repetir, no se debe*, ^nunca, ^evitar, a evitar,
    prohibid*|prohibicion*,
    fuera de|del alcance, nicht tun|machen|anfassen|andern|erlaubt|verwenden, ^niemals, ^nie$, verboten*|verbote|tabu*,
    vermeiden, finger weg, ne pas|jamais, ^jamais, a eviter, interdit*|interdiction*, hors perimetre,
    не делать|трогать|менять|использовать|надо|нужно, нельзя, запрещен*|запрет*, ^никогда, ^избегать,
    禁止|严禁|嚴禁|禁忌|禁区|切勿|请勿|請勿|不要做|不能做|不可做|不做|不要动|不要動|不要碰|别碰|别动|非目标,
    ^不要|不得|避免,
    やってはいけ|してはいけ|してはなら|触ってはいけ|やらない|触らない|しないこと|避けるべき|厳禁|対象外|スコープ外,
    금지|지말|지마|면안되|면안됨|피해야
""")

_PROBLEMS = "issue|issues|problem|problems|bug|bugs|defect|defects|error|errors|failure|failures|gap|gaps|risk|risks"
_UNDONE = "done|complete|completed|finished|started|implemented|built|addressed|wired|covered"

# The first row that matches decides, so a row comes before those whose words it may contain.
CUES = (
    _cue(
        "", "next js, nextjs, git status|state, state machine, next auth, prompt$, decision tree|drivers|makers|matrix"
    ),
    _cue(
        "not_performed",
        """not|never … tested|verified|validated|checked, untested|unverified, needs testing|verification,
        sin probar|verificar, no probad*|verificad*, nicht … getestet|gepruft|verifiziert, ungetestet*,
        non|pas … teste|testes|testee|testees|verifie*, не проверен*|протестирован*|проверял*|тестировал*,
        непроверен*, 未测试|未測試|未验证|未驗證|未検証|未テスト|미검증|검증하지못""",
    ),
    _cue(
        "awaiting_approval",
        """awaiting|pending|needs|need|needing|requires|waiting … approval, pendiente*|esperando … aprobacion,
        wartet|warten auf … freigabe, attente … approbation, ожида*|ждет … одобрения|утверждения|согласования,
        待审批|待審批|待批准|承認待ち|승인대기""",
    ),
    _cue(
        "attempted",
        """failed|abandoned|rejected|discarded|unsuccessful … approach*|attempt*|experiment*|idea*|fixes, dead end|ends,
        didn't work, did not work, that|what failed, went wrong, ruled out, ^what … tried, no funciono|funcionaron,
        intento*|enfoque* fallid*|descartad*, nicht funktioniert hat, gescheitert*|fehlversuch*|sackgasse*,
        fehlgeschlagene* ansatz*|versuch*, pas marche|fonctionne, tentative*|approche*|piste* … echou*|abandonn*,
        не сработал*|получилось|помогло, неудачн* попытк*|подход*, 踩过的坑|踩過的坑|踩坑|尝试过|嘗試過|试过|試過,
        失败|失敗|无效 … 尝试|嘗試|方案|方法|アプローチ|試み, 試した|うまくいかなかった|ダメだった,
        시도한|시도했|시행착오,
        실패한""",
        """tried$, attempted$, attempts$, ^intentos, intento$, ^tentatives, essaye*$, versuche|versucht|ausprobiert$,
        пробовали$, ^попытки, 尝试|嘗試$""",
    ),
    _cue(
        "open_questions",
        """open|pending|outstanding|unresolved|deferred|remaining|undecided … decision|decisions|question|questions,
        decision|decisions … needed|required|pending|open|awaiting, decisions to, to be decided|confirmed,
        to decide|confirm|clarify,
        needs|need|awaiting|waiting … decision|input|answer|clarification, undecided, decision* pendiente*|abierta*,
        por decidir|confirmar|definir|resolver, offene* … entscheidung*|frage*, zu klaren|entscheiden,
        decision* … prendre|attente, a trancher|decider|clarifier|confirmer, открыт*|нерешенн* … вопрос*,
        треб* решени*|уточнени*, 待确认|待確認|待决|待決|待定|待讨论|待討論|未决|未決|要確認|確認待ち|判断待ち|要検討,
        需要 … 确认|確認|决定|決定|决策|拍板, 미결|미정|확인필요|결정필요|결정대기""",
    ),
    _cue(
        "",
        """resolved|answered|closed|cleared … question*|blocker*, question*|blocker* … resolved|answered|closed|cleared,
        ^no|zero … blocker*|question*|issue*|problem*""",
    ),
    _cue(
        "completed",
        f"""^fixed|resolved|solved|closed … {_PROBLEMS}, {_PROBLEMS} fixed|resolved|solved|closed,
        problema*|error*|bug* resuelt*|corregid*|solucionad*, behobene*|geloste*, probleme*|bug* resolu*|corrige*,
        исправленн*|решенн*, 已修复|已修復|已解决|已解決|解決済|修正済|해결된|해결한""",
    ),
    _cue(
        "artifacts",
        "",
        """files$, ^files,
        ^file changed|modified|created|edited|changes|map|inventory|index|locations|reference*|pointers,
        artifacts|artefacts|deliverables|paths$, ^archivos|ficheros|entregables, *dateien$, ^fichiers|livrables,
        файлы|файлов$, ^файлы, 文件|檔案|ファイル|파일|파일들|成果物|产出物|산출물$,
        文件|檔案|ファイル|파일 变更|變更|改动|修改|変更|변경|位置|路径|索引|위치$""",
    ),
    _cue(
        "open_questions",
        f"""known|open|outstanding|unresolved|remaining|unfixed|pending … {_PROBLEMS}|concerns|limitations,
        blocker|blockers, open item|items|points|threads$, not working, doesn't work, does not work, isn't working,
        ^waiting|blocked|stuck on|for|by,
        problema*|error*|bug*|limitacion* conocid*|abiert*|pendiente*, bloqueo*|bloqueante*|bloqueador*, no funciona,
        bekannte*|offene* … problem*|fehler|bugs|einschrankung*|baustellen, funktioniert nicht, blocage*|bloquant*,
        probleme*|bug*|limit* connu*|ouvert*|restant*, известн*|открыт*|нерешенн* … проблем*|баг*|ошибк*, блокер*,
        не работает, 已知|遗留|遺留|未解决|未解決|待解决|待解決|现存|既知|残 … 问题|問題|缺陷|bug|バグ|不具合,
        阻塞|卡点|卡點|卡在|ブロッカー|未解決|未解决|懸念, 알려진|남은 … 이슈|문제|버그, 미해결|블로커|막힌""",
        """^issues|problems|bugs found|discovered|noticed$,
        questions|question|unknowns|uncertainties|concerns|risks|impediments|obstacles|limitations$, ^blocked,
        ^issues|problems|bugs|broken|blocking$, tech|technical debt$, ^debt$,
        ^preguntas|dudas|riesgos|limitaciones,
        ^problemas$, deuda tecnica, fragen|risiken|unklarheiten$, ^probleme|problemes$, technische schulden,
        ^questions|risques|incertitudes, dette technique, вопросы|риски$, ^вопросы|риски, ^проблемы|техдолг$,
        疑问|疑問|疑問点|質問|风险|風險|リスク|技术债|技术债务|技術債|技術的負債|질문|리스크|기술부채$,
        ^问题|問題|問題点|課題|이슈|문제|문제점$""",
    ),
    _cue(
        "planned",
        f"""next … step|steps|task|tasks|action|actions|move|moves|priority|priorities, what's|whats next|left,
        what is|comes next|left, to do|build|try|tackle|work … next, left|still|remains|needs|need to do|build|finish,
        needs|need|remains|has to be done, needs to happen, action items, pick up here|next,
        where to … pick|start|resume|continue,
        resume|continue|start from here, resume point, ^not … {_UNDONE}, ^what|work|things … not … {_UNDONE},
        ^what … isn|wasn|haven|didn t … {_UNDONE}|do|finish, proximo*|siguiente* paso*|tarea*|accion*, pasos siguientes,
        por hacer, que sigue|falta|queda, nachste* … schritt*|aufgabe*, als nachstes, zu tun|erledigen, wie … weiter,
        offene* aufgabe*|todos|arbeit*, nicht … erledigt|umgesetzt|fertig|implementiert, weiteres vorgehen,
        prochaine* … etape*|action*|tache*, etape* suivante*, a faire, ce qui|qu … reste, non commence*|termine*|fait*,
        следующ*|дальнеиш*|ближаиш* шаг*|задач*|деистви*|этап*, что … дальше|осталось, нужно|надо|предстоит сделать,
        не сделано|реализовано|завершено, открыт* задач*,
        下一步|下步|接下来|接下來|待办|待辦|未完成|待完成|待实现|待實現,
        待处理|待處理|待开发|待開發|待做|未实现|未實現|未實作|尚未完成|没做|沒做|未做,
        后续|後續|剩余|剩餘|下次|下一阶段 … 工作|任务|任務|计划|計劃|步骤|事项,
        次 … ステップ|アクション|タスク|作業|やる|行う|すべき|すること|一手,
        やるべきこと|やること|残タスク|残作業|残課題|未完了|未着手|未実装,
        今後 … 予定|作業|課題|タスク|対応, ネクスト, 다음 … 할일|할것|단계|작업|액션|스텝,
        할일|남은작업|남은일|미완료|미구현|미착수,
        향후 … 작업|계획|과제""",
    ),
    _cue(
        "acceptance",
        """acceptance|success|exit criteria$, definition of done, criterios de aceptacion|exito, akzeptanzkriterien,
        abnahmekriterien, criteres d acceptation, критерии приемки|готовности|успеха,
        验收标准|驗收標準|完了条件|完成标准,
        受け入れ 条件|基準, 완료|수용|인수 조건|기준""",
    ),
    _cue(
        "decisions",
        "decisions … made|taken|locked|agreed, ^what … decided|agreed",
        """decision|decisions|decided$, ^decisions, design|technical|architectural choices$,
        ^decision|decisiones|acuerdos,
        *entscheidung|*entscheidungen|beschlusse|festlegungen|entschieden$, ^choix|arbitrages, решения|решение|решили$,
        ^решения|договоренности, 决策|決策|决定|決定|意思決定|設計判断|決めた|결정|결정된|결정한$,
        ^已决定|已確定|已确定|확정""",
    ),
    _cue(
        "constraints",
        """gotchas, non negotiable*, watch out, keep in mind, be careful, dos|do and|s … don|donts, tener en cuenta,
        zu beachten, points d attention, подводные камни, 注意事项|注意事項|注意点|注意點|주의사항|유의사항|주의할""",
        """rules|constraints|constraint|restrictions|guardrails|invariants|conventions|caveat|caveats|pitfalls|traps|footguns$,
        gotcha|landmines|boundaries|cautions|guidelines|preferences$, ^warning|warnings|caution|rule$, ^always|must$,
        coding|code standards$, ^reglas|restricciones|convenciones|advertencias|precauciones|trampas|normas|cuidado,
        *regeln|*konventionen|einschrankungen|vorgaben|randbedingungen|fallstricke|stolperfallen|stolpersteine$,
        ^achtung|warnungen$, ^regles|contraintes|conventions|pieges|consignes|avertissements|precautions,
        правила|ограничения|соглашения|грабли|ловушки|предупреждения$, ^правила|ограничения,
        规则|規則|约束|約束|限制|规范|規範|约定|約定|红线|紅線|铁律|准则|準則|陷阱|坑|坑点|注意|警告|原则|原則$,
        ルール|制約|制約条件|制限|規約|落とし穴|ハマりどころ|규칙|제약|제약조건|원칙|컨벤션|함정|주의|주의점$""",
    ),
    _cue("", "", "context|notes|setup|commands$"),
    _cue(
        "planned",
        "",
        """^next|upcoming, next$, ^remaining|unfinished|incomplete, remaining|remains|left$, todo|todos$,
        ^todo|todos next|now|later,
        ^to do|dos, to do|dos$, follow up|ups$, followup|followups$, backlog$, ^planned, ^priorities$,
        ^open tasks|todos,
        ^action plan, ^first task|step|steps|action, ^proximo*|proxima*|siguiente*, ^falta|restante*, restante*$,
        ^nachste*|verbleibend*, ^prochain*, ^suite$, ^reste, restant*$, ^следующ*|оставш*|осталось|дальше|далее,
        ^后续|後續|剩余|剩餘|下次|下一|次回|次に|残り|다음|남은|후속""",
    ),
    _cue(
        "planned",
        "",
        """^pending|outstanding, pending|outstanding$, ^pendiente*, pendiente*$, ^ausstehend*, ^offen$, ^en attente,
        ^future tasks|steps""",
        is_weak=True,
    ),
    _cue(
        "completed",
        """^what … did|done|built|changed|shipped|accomplished|completed|implemented|delivered|achieved|fixed|landed,
        que se hizo|hicimos|completo|logro, was … gemacht|erledigt|umgesetzt|funktioniert, ce qui … fait|realise|marche,
        что … сделано|сделали|сделал|работает|готово, 已完成|已实现|已實現|已實作|做了什么|做了什麼|完成的|完成了,
        完了した|実施した|実装した|やったこと|行ったこと|実装済|対応済|完了済|うまくいったこと, 완료된|완료한,
        한일|한작업$""",
        """^completed|finished|shipped|implemented|delivered|accomplished|done, accomplishments|achievements$,
        completed|finished|shipped|implemented|delivered|accomplished|done|landed$, ^changes|fixes|complete$,
        ^fixes|changes applied, change|changes made$, ^hecho|logros|cambios$,
        ^completad*|realizad*|implementad*|terminad*,
        completad*|realizad*|implementad*|terminad*|hech*$, ^erledigt*|abgeschlossen*|umgesetzt*|fertig,
        erledigt|abgeschlossen|umgesetzt$, ^anderungen$, ^fait|realisations|changements$, ^termine*|accompli*,
        termine*|realise*|effectue*|accompli*$, ^сделан*|выполнен*|завершен*|реализован*|готово, ^изменения$,
        ^完成|完了|実施|成果|완료|변경$, 完成|完了|완료$""",
    ),
    _cue(
        "summary",
        """where … left off, where we|i|things … are|stand|stopped|am, ^current state|status, ^current … state$,
        state of play|things,
        estado actual, donde … quedamos|estamos|dejamos, aktuelle* stand|status|zustand, etat actuel, etat des lieux,
        ou … en est|sommes, текущ* состояние|статус|положение, где|чем … остановились,
        当前|當前|目前|現在|현재 の|的| 状态|狀態|状態|进度|進度|状况|状況|進捗|상태|상황""",
        """^status|summary|progress|recap|snapshot|tldr$, ^implementation|executive|development status|summary$,
        ^resumen|estado|progreso|situacion$, ^zusammenfassung|stand|fortschritt|projektstand|projektstatus$,
        ^resume|etat|statut|avancement|bilan|synthese$, ^статус|состояние|итог|итоги|резюме|кратко|сводка|прогресс$,
        ^总结|總結|摘要|进度|進度|进展|進展|现状|現狀|現況|状态|狀態|状態|状況|進捗|進捗状況|要約|まとめ|サマリー|サマリ$,
        ^상태|현황|요약|진행상황|진행현황$""",
    ),
    _cue(
        "goal",
        "^what … trying to, ^what … working on, ^what it is$",
        """goal|goals|objective|objectives|mission$, ^purpose|aim$, ^objetivo*|proposito, ^meta|tarea$, *ziel|ziele$,
        ^zweck|zielsetzung|auftrag$, ^objectif*, ^but$, ^цель|цели, ^задача$, 目标|目標|目的|ゴール|목표|목적$""",
    ),
)
