# The wording of simulated days, one for each line of work. A model wrote it. `loops.py` builds tasks from it.
# jobs: different requests, each with its answer. item: one request of a batch, and its answer.
# ack: a terse answer. onward: the next action of a worker that transfers the task back.
# draft: a text, and edits to it as [the critic's note, the line, its new wording].
# there, back: what two agents say as they push one job to and fro. stuck: a summary that they both repeat.
coding:
  jobs:
    - [Add pagination to the orders endpoint, The orders endpoint now takes a cursor and a limit]
    - [Fix the failing login test, The fixture had an expired token; I regenerate it on each run]
    - [Write a migration for the new discount column, Migration is in place and reversible]
    - [Remove the deprecated export command, Deleted it along with its help text]
    - [Find out why the nightly build is slow, Most of the time goes to downloading browsers]
    - [Look for unescaped input in the templates, No unescaped input anywhere]
    - [Bump the HTTP library, We are on the latest minor release and the suite is green]
    - [Document the webhook signature, The signature has its own section with an example]
  item: ["Run the formatter and the type checker on module pkg/mod_{n}.py and report what they find", "No findings"]
  ack: Done
  onward: Pick the next step
  draft:
    lines: [This change moves session storage out of process memory., Sessions are now kept in a shared cache., Old sessions are dropped at deploy time., Rolling back needs no data change., Reviewers should look at the expiry logic first.]
    edits:
      - [Say which cache., 1, Sessions are now kept in the Redis cluster that we already run.]
      - ["Dropping sessions is not acceptable, explain the migration.", 2, Old sessions are copied over on first use.]
      - [Still unclear how to roll back., 3, "To roll back, unset the feature flag."]
      - [Give the motive., 0, This change lets us run several web processes.]
      - [Mention the lifetime., 1, Sessions now live in Redis for two weeks.]
  there: [The stack trace points into the gateway so please take it, Our service returns a valid response and the fault is upstream, I reran everything locally and it is green here, This belongs with whoever owns the proxy config, Nothing changed in the application this week, Please have a proper look at the load balancer, Handing over since it smells like networking]
  back: [The gateway only forwards what the app gives it, Infrastructure dashboards look healthy so it is a code issue, We do not touch application errors, Proxy settings match staging exactly, Sending this back to the developers, The balancer is behaving as designed, An app engineer should debug it]
  stuck: Checkout returns a server error.
research:
  jobs:
    - [Find recent reviews of urban heat islands, Three reviews stand out and all stress tree cover]
    - [Check whether the rainfall data is openly licensed, It is under a Creative Commons licence]
    - [Summarise the methods of the Lisbon study, They paired satellite readings with street sensors]
    - [Look for studies that contradict the main result, I found none that contradict it]
    - [Estimate the cost of reflective roofing, Roughly a tenth more than ordinary roofing]
    - [List the datasets that cover night temperatures, Two national archives and one volunteer network]
    - ["Who funded the original survey?", A regional health agency paid for it]
    - [Compare the definitions of a heat wave, Definitions differ mainly in duration and threshold]
  item: ["Read paper {n} from the shortlist and extract the sample size, the method and the main effect", "Extracted the figures from paper {n}"]
  onward: Carry on with the review
  ack: Finished, see the shared notes
  draft:
    lines: [Cities are warmer than the land around them., We measured this in twelve districts over one summer., Shade had a large effect., The results may help planners., Further work should cover winter.]
    edits:
      - [Quantify the effect., 2, Shade lowered afternoon readings by three degrees.]
      - [The opening is not specific., 0, Dense districts stay warm long after sunset.]
      - ["How would it help?", 3, Planners can use the results to rank streets for planting.]
      - [Name the instruments., 1, We placed loggers in twelve districts over one summer.]
      - [Add the uncertainty., 2, Shade lowered afternoon readings by two to four degrees.]
  there: [Please locate the source for this claim, I need a citation before the paragraph can stay, Could you search more widely, The claim must come from somewhere so try the archives, A reference is required here, Have another go with different keywords, Without a source I cannot proceed]
  back: [The search turned up nothing usable, Ask the author where it came from, Wider searches give the same irrelevant hits, The archives are behind a paywall, I am unable to verify it, Those keywords lead nowhere, Perhaps rewrite the paragraph instead]
  stuck: The claim about mortality lacks a source.
logistics in German:
  jobs:
    - [Buche einen Lkw für die Lieferung nach Graz, Der Lkw nach Graz fährt am Dienstag]
    - [Prüfe die Zollpapiere für den Container, Die Zollpapiere sind vollständig]
    - [Informiere den Kunden über die Verspätung, Der Kunde weiß Bescheid und ist einverstanden]
    - [Suche ein Kühllager in Hafennähe, Ein Kühllager am Südkai hat Platz]
    - [Zähle die beschädigten Paletten, Keine Palette ist beschädigt]
    - [Hole ein Angebot für Luftfracht ein, Luftfracht kostet etwa das Vierfache]
    - [Plane die Rückführung der Leergutkisten, Die Kisten gehen mit der Freitagstour zurück]
    - [Kläre die Versicherung der Maschine, Die Police deckt den Transport ab]
  item: ["Erstelle den Frachtbrief für Sendung S-{n} und schicke ihn an den zuständigen Spediteur", "Frachtbrief verschickt"]
  onward: Bitte weitermachen
  ack: Erledigt
  draft:
    lines: [Ihre Lieferung verspätet sich leider., Der Grund ist ein Problem im Hafen., Wir melden uns bald., Die Mehrkosten werden geprüft., Mit freundlichen Grüßen aus der Disposition.]
    edits:
      - [Nenne den Grund genauer., 1, Im Hafen wird seit Montag gestreikt.]
      - [Bald ist nicht konkret., 2, Wir melden uns bis Donnerstag.]
      - ["Wer zahlt?", 3, Die Mehrkosten tragen wir.]
      - [Nenne die Dauer., 0, Ihre Lieferung verspätet sich um drei Tage.]
      - [Biete einen Rückruf an., 2, Wir rufen Sie bis Donnerstag an.]
  there: [Die Ware hat unser Lager verlassen also bitte übernehmen, Laut Scan liegt das Paket bei euch, Bei uns ist nichts mehr zu finden, Das ist Sache des Transports, Bitte fragt euren Fahrer, Wir sind dafür nicht zuständig, Schaut bitte noch einmal im Depot]
  back: [Wir haben die Sendung nie erhalten, Der Scan stammt von eurer Rampe, Das Lager muss suchen, Ohne Übergabebeleg können wir nichts tun, Der Fahrer weiß von nichts, Zurück ans Lager, Im Depot liegt kein solches Paket]
  stuck: Das Paket wird vermisst.
hiring:
  jobs:
    - [Write the advert for the site engineer role, "The advert is on the careers page, with the salary band"]
    - [Screen yesterday's applications, Four people meet the bar and two are borderline]
    - [Call the referees of our preferred candidate, Both spoke warmly and raised no concerns]
    - [Find a room for the panel interviews, The boardroom is ours all Thursday]
    - [Work out why the background check failed, A postcode had been mistyped on the form]
    - [Ask finance about a relocation allowance, They will not go above one month's pay]
    - [Prepare the offer letter, It is in the shared folder for signature]
    - [Tell the unsuccessful applicants, Everyone has had a personal note]
  item: ["Score application APP-{n} against the rubric and note anything that the panel should probe", "Scored; nothing to probe"]
  ack: All set
  onward: Decide what comes next
  draft:
    lines: [We are hiring a site engineer., You will work on interesting projects., Some experience is needed., We offer good pay., Apply through our website.]
    edits:
      - ["Which projects?", 1, You will work on two rail bridges.]
      - [Say how much experience., 2, You need three years on site.]
      - [The law requires a range., 3, The salary is between 48 and 55 thousand.]
      - [Still reads cold., 0, Come and build bridges with us.]
      - [Add a closing date., 4, Apply through our website by the end of May.]
  there: [Payroll should set up the new starter, The contract is signed so the ball is in your court, Recruiting has done its part, Please enter her in the system, We have no access to payroll records, This is a payroll matter, Kindly sort out her first payment]
  back: [We need the starter form from recruiting first, The contract alone is not enough for us, Recruiting owns onboarding paperwork, The system rejects her without a staff number, Staff numbers come from your department, Returning this to recruiting, Payment depends on the form that is missing]
  stuck: The new starter has no payroll record.
travel in Spanish:
  jobs:
    - [Busca un vuelo directo a Lima, Hay uno los martes por la mañana]
    - [Reserva un hotel cerca del congreso, Tenemos habitación a dos calles de la sede]
    - [Comprueba si hace falta visado, No hace falta para estancias cortas]
    - [Contrata el seguro de viaje, La póliza cubre cancelación y equipaje]
    - [Organiza el traslado desde el aeropuerto, Un conductor esperará en llegadas]
    - [Calcula las dietas del viaje, Salen unos trescientos euros]
    - [Pide menú vegetariano a la aerolínea, La aerolínea lo ha anotado]
    - [Avisa al banco del viaje, La tarjeta funcionará en el extranjero]
  item: ["Revisa el gasto número {n} del informe y comprueba que el recibo coincide con el importe", "El gasto {n} coincide"]
  ack: Hecho
  onward: Sigue con el plan
  draft:
    lines: [Su viaje empieza el lunes., Saldrá por la mañana., El hotel está bien situado., Lleve la documentación., Le deseamos buen viaje.]
    edits:
      - [Falta la hora., 1, Saldrá a las nueve desde la terminal cuatro.]
      - [Di dónde está el hotel., 2, El hotel está frente al parque central.]
      - [No queda claro qué documentos., 3, Lleve el pasaporte y la póliza.]
      - [Pon la fecha completa., 0, Su viaje empieza el lunes doce de mayo.]
      - [Menciona el desayuno., 2, El hotel está frente al parque e incluye desayuno.]
  there: [El cambio de billete os corresponde a vosotros, Nosotros solo gestionamos hoteles, Por favor hablad con la aerolínea, Aquí no podemos emitir billetes, Os lo paso porque es un tema de vuelos, Revisadlo otra vez, El cliente espera vuestra respuesta]
  back: [La reserva es un paquete y la lleváis vosotros, Los paquetes se modifican desde hoteles, La aerolínea remite a la agencia, No tenemos permiso sobre ese expediente, Os lo devuelvo, Ya lo miramos y no es nuestro, Quien vendió el paquete debe responder]
  stuck: El billete tiene la fecha equivocada.
maintenance in Japanese:
  jobs:
    - [空調のフィルターを点検してください, フィルターは汚れていたので交換しました]
    - [エレベーターの検査日を調整してください, 来週の水曜日に決まりました]
    - [屋上の漏水を調べてください, 排水口の詰まりが原因でした]
    - [非常灯の電池を確認してください, 異常はありません]
    - [駐車場の白線の見積もりを取ってください, 二社から見積もりが届きました]
    - [入居者に断水を知らせてください, 掲示板とメールで案内しました]
    - [消火器の期限を一覧にしてください, 一覧を共有フォルダに置きました]
    - [玄関の鍵を発注してください, 金曜日に届く予定です]
  item: ["{n}号室の火災報知器を点検して、結果を台帳に記録してください", "{n}号室は異常なし"]
  ack: 完了しました
  onward: 次の指示をお願いします
  draft:
    lines: [断水のお知らせです。, 来週工事を行います。, しばらく水が使えません。, 水をご用意ください。, ご協力をお願いします。]
    edits:
      - [日付を入れてください。, 1, 来週の火曜日に工事を行います。]
      - [時間が分かりません。, 2, 午前中は水が使えません。]
      - [量の目安を書いてください。, 3, 一人あたり二リットルの水をご用意ください。]
      - [理由を書いてください。, 0, 配管交換に伴う断水のお知らせです。]
      - [トイレにも触れてください。, 2, 午前中は水道とトイレが使えません。]
  there: [電気系統の問題なのでそちらでお願いします, 配管には異常がありません, ポンプの電源を見てください, こちらでは対応できません, 電気担当に引き継ぎます, もう一度確認をお願いします, 制御盤はそちらの管轄です]
  back: [電源は正常なので配管側だと思います, 設備担当に戻します, ポンプ本体は設備の管轄です, 電気側にできることはありません, 水回りの業者に聞いてください, 確認しましたが変わりません, 制御盤は正しく動いています]
  stuck: 三階で水が出ません。
catering in Italian:
  jobs:
    - [Ordina il pesce per sabato, Il pesce arriva venerdì mattina]
    - [Controlla le allergie degli invitati, Due invitati sono celiaci]
    - [Trova tre camerieri in più, L'agenzia ne manda tre alle cinque]
    - [Scegli il vino per gli antipasti, Propongo un bianco friulano]
    - [Noleggia le tovaglie, Le tovaglie saranno di lino chiaro]
    - [Calcola il costo a persona, Siamo sui sessanta euro]
    - [Verifica la corrente nel giardino, Serve un generatore piccolo]
    - [Conferma la torta con la pasticceria, La pasticceria consegna a mezzogiorno]
  item: ["Prepara il segnaposto e il menù stampato per il tavolo {n} secondo la lista degli invitati", "Tavolo {n} a posto"]
  ack: Fatto
  onward: Procedi pure
  draft:
    lines: [Ecco la nostra proposta., Si comincia con degli antipasti., Segue un primo., Il prezzo è da definire., Restiamo a disposizione.]
    edits:
      - ["Quali antipasti?", 1, Si comincia con alici marinate e focaccia.]
      - [Specifica il primo., 2, Segue un risotto agli asparagi.]
      - [Metti il prezzo., 3, Il prezzo è di sessanta euro a persona.]
      - [Apertura troppo secca., 0, Siamo lieti di proporvi questo menù.]
      - [Aggiungi una scelta senza glutine., 1, Si comincia con alici marinate e farinata.]
  there: [La consegna spetta a voi, La cucina ha già preparato tutto, Chiamate voi il corriere, Noi non abbiamo furgoni, È una questione di logistica, Ve lo ripasso, Pensateci voi per favore]
  back: [Senza bolla il carico resta lì, La bolla la fa la cucina, Il corriere vuole parlare con chi spedisce, I furgoni sono tutti fuori, Torna a voi, Non dipende da noi, Prima servono i documenti]
  stuck: Il buffet è fermo in magazzino.
