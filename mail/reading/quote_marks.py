"""How mail clients introduce quoted and forwarded mail, language by language. Every pattern sees one short line."""

import re


def _any(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_TAGS = r"(?:\[[^\]]{0,40}\]\s?){0,3}"
REPLY_SUBJECT = _any(
    _TAGS
    + r"(re|aw|sv|vs|antw|antwort|odp|res|r|rif|ynt|vá|atb|απ|σχετ|отв|ответ|回复|回覆|答复|返信|회신|답장|השב|رد)"
    r"\s?(\[\d+\]|\(\d+\))?\s?[:：]"
)
FORWARD_SUBJECT = _any(
    _TAGS + r"\[?(fwd?|wg|wtr|tr|rv|enc|i|vb|vl|doorst|pd|ilt|i̇lt|trs|továbbítás|πρθ|пересл|转发|轉寄|轉發|転送|전달"
    r"|הועבר|إعادة توجيه|ส่งต่อ|chuyển tiếp)\s?[:：]"
)

WROTE = _any(
    r"\b(wrote|writes|schrieb|a écrit|escribió|escreveu|ha scritto|schreef|geschreven|skrev|kirjoitti|napisał|pisze"
    r"|napisan[ay]|napsal|napísal|írta|a scris|yazdı|έγραψε|написа[лв]|написала|пишет|пише|rašė|rakstīja|kirjutas"
    r"|napisao|napisal|va escriure|ha escrit|menulis|đã viết|geschrieben|scrisse|skrifaði|כתב|כתבה|מאת|كتب|نوشت|लिखा)"
    r"(?![^\W\d])|写道|寫道|書きました|のメッセージ|のメール|작성|เขียนว่า|^(quoting|zitat von|citando|citeren) "
)
OPENER = _any(
    r"(on|am|le|el|em|no dia|il|il giorno|op|den|på|w dniu|dnia|dne|dňa|în|pe|στις|pada|vào|بتاريخ|في|בתאריך|در|ב-)\s"
    r"|[在於]\s?\d|\d{1,4}\s?[./年년-]\s?\d|\d{1,2}\.? \w{3,10}\.? \d{4}|\w{2,12}\.?,? \d{1,2}\.? ?[\w.]{3,12} \d{4}"
    r"|wiadomość napisana|in a message dated |\d{4}\. "
)
# Some web clients run the introduction into the last line of the answer.
RUN_ON = re.compile(r"(?<=\S)\s{0,9}(?<![A-Za-z])On (?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|[A-Z][a-z]{2,8} \d|\d)")
DATE = re.compile(r"(?<!\d)(19|20)\d\d(?!\d)|\b\d{1,2}[./-]\d{1,2}[./-]\d\d\b")
TIME = re.compile(r"(?<!\d)\d{1,2}[:：h]\d\d(?!\d)|\b(?:klo|kl\.?|pukul) \d{1,2}\.\d\d(?!\d)")
ADDRESS = re.compile(r"\w@[\w-]")

_ORIGINAL = (
    r"original(?: e?-?mail| message| text)?|reply message|previous message|ursprüngliche (?:nachricht|mail|mitteilung)"
    r"|original-?\s?nachricht|message d.origine|(?:message|mail|e-mail) (?:original|d.origine)|mensaje original"
    r"|mensagem original|messaggio originale|oorspronkelijk bericht|origineel bericht|ursprungligt meddelande"
    r"|originalmeddelande|oprindelig (?:meddelelse|besked)|opprinnelig melding|alkuperäinen viesti|wiadomość oryginalna"
    r"|oryginalna wiadomość|původní (?:zpráva|e-mail)|pôvodná správa|eredeti (?:üzenet|levél)|mesaj original"
    r"|orijinal (?:mesaj|ileti)|özgün ileti|αρχικό μήνυμα|исходное сообщение|原始邮件|原始郵件|邮件原件|回复的原邮件"
    r"|元のメッセージ|オリジナルメッセージ|원본 (?:메시지|메일)|הודעה מקורית|الرسالة الأصلية|replied message"
)
ORIGINAL = _any(rf"[-_=—*]{{2,40}}\s?(?:{_ORIGINAL})\s?[-_=—*]{{2,40}}(?:$|\s?\w{{2,10}}\s?:)|original message:?$")
# Samsung's plain text runs the answer, this title and the whole old mail into one line.
RUN_ON_ORIGINAL = _any(rf"-{{8}} (?:{_ORIGINAL}) -{{8}}(?=\w{{2,10}}\s?:)")
FORWARDED = _any(
    r"[-_=—* ]{0,40}(?:(?:begin |start of )?forwarded (?:message|e?-?mail)(?: from .{0,200})?|forwarded by .{0,200}"
    r"|(?:anfang der )?weitergeleitete[n]? (?:nachricht|e-mail)|(?:début du )?message (?:transféré|réexpédié)"
    r"|(?:inicio del )?mensaje reenviado|(?:início da )?mensagem (?:re)?encaminhada|(?:inizio )?messaggio inoltrato"
    r"|(?:begin )?doorgestuurd bericht|vidarebefordrat (?:meddelande|mejl)|videresendt (?:meddelelse|melding|besked)"
    r"|välitetty viesti|wiadomość przekazana(?: dalej)?|przekazana wiadomość|přeposlaná zpráva|továbbított üzenet"
    r"|yönlendirilmiş ileti|пересылаемое сообщение|(?:начало )?пере(?:адресованно|сланно)\w{1,2} сообщени\w"
    r"|转发的?邮件|轉寄的?郵件|転送(?:された)?メッセージ|전달된 메시지)[-_=—*:： ]{0,40}$"
)
# A title between dashes, in any language. Above header lines, a client wrote it.
CAPTION = re.compile(r"[-_=—]{2,40} ?[^\W\d_][^-_=—]{2,50}(?:-\w[^-_=—]{0,30})?[-_=—]{2,40}$")
FORWARD_WORD = _any(
    r"forward|weitergeleit|transf[ée]r|reenvia|encaminh|inoltrat|doorgestuurd|vidarebefordr|videresend|välitet|edelleen"
    r"|przekaz|p[řr]eposl|továbbít|redirec[țţt]ionat|proslije[đd]|prosle[đd]|posredovan|persi[ųu]st|pārsūt|edastat"
    r"|iletilen|iletilmiş|yönlendir|προωθ|перес[ыи]?л|перенаправ|переадрес|препрат|diteruskan|chuyển tiếp|ส่งต่อ"
    r"|转发|轉寄|轉發|転送|전달|הועבר|توجيه"
)
REPLY_ABOVE = _any(
    r"\W{2,20}(?:please )?(?:type your reply|reply|write|do not (?:write|reply|edit))(?: \w{1,9})? "
    r"(?:above|below) this line\W{0,20}$"
)
RULE = re.compile(r"[-_=—*]{5,}$")

_LABELS = {
    "from": "from|von|de|da|van|från|fra|frá|lähettäjä|od|nadawca|feladó|de la"
    "|kimden|gönderen|από|от|от кого|від|nuo|no"
    "|saatja|dari|từ|发件人|寄件者|寄件人|差出人|送信者|보낸 사람|보낸사람|מאת|من|از|จาก|absender|expéditeur|mittente",
    "date": "sent|date|gesendet|datum|envoyé|envoyé le|enviado|enviado el|enviada|enviada em|enviado em|enviados|fecha"
    "|data|inviato|verzonden|skickat|sendt|dato|lähetetty|päiväys|wysłano"
    "|wysłane|odesláno|odoslané|dátum|elküldve|küldve"
    "|trimis|gönderildi|gönderilen|tarih|στάλθηκε|ημερομηνία|отправлено|дата|надіслано|išsiųsta|dikirim|tanggal|đã gửi"
    "|发送时间|时间|日期|寄件日期|傳送時間|送信日時|日時|日付|보낸 날짜|날짜|נשלח|תאריך|تاريخ الإرسال|التاريخ|ส่ง",
    "subject": "subject|betreff|objet|sujet|asunto|assunto|oggetto|ogg|onderwerp|ämne|emne|aihe|temat|předmět|predmet"
    "|tárgy|subiect|konu|θέμα|тема|tema|teema|perihal|subjek|chủ đề|主题|主旨|主題|件名|제목|נושא|الموضوع|เรื่อง",
    "to": "to|cc|bcc|reply-to|an|kopie|à|a|pour|para|per|aan|till|til|kopia|vastaanottaja|do|dw|komu|adresat"
    "|címzett|către|kime|προς|кому|копия|kepada|đến|收件人|收件者|抄送|副本|宛先|받는 사람|받는사람|참조"
    "|אל|إلى|ถึง|organization|importance",
}
LABELS = {label: role for role, labels in _LABELS.items() for label in labels.split("|")}
LABEL = re.compile(r"\*{0,2}([^\W\d][\w -]{0,20}?)\*{0,2}\s{0,3}[:：]")

# The sender says that the answers stand inside the old mail, where nothing marks them in plain text.
ANSWERS_INSIDE = _any(
    r"\b(answers?|comments?|repl(y|ies)|responses?|notes|remarks)\b[^.\n]{0,30}\b(below|in-?\s?line|in (red|blue|green"
    r"|bold|caps))\b|\bsee (below|in-?line)\b|\b(antworten|kommentare"
    r"|anmerkungen)\b[^.\n]{0,30}\b(unten|im text|in rot)"
    r"|siehe unten|réponses?[^.\n]{0,30}(ci-dessous|en rouge|dans le texte)|respuestas?[^.\n]{0,30}(abajo|en rojo)"
    r"|respostas?[^.\n]{0,30}abaixo|risposte[^.\n]{0,30}sotto|antwoorden[^.\n]{0,30}hieronder|ответы[^.\n]{0,30}ниже"
)
SHOWS_A_MAIL = _any(r"\b(below|following|forward\w{0,3}|headers?|fyi|unten|folgende\w?|ci-dessous|abajo|ниже)\b|:\s*\Z")
