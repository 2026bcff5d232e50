"""The names and phrases by which machines' mail is known. Patterns see lower case."""

import re

DAEMON = re.compile(r"mailer[-_. ]?daemon|mail[-_. ]?daemon|^mail[. ]delivery[. ](sub)?system|^mailer$|^mdaemon")
POSTMASTER = re.compile(r"post[-_.]?master|^(sys|mail)?admin(istrator)?$|^bounces?([-+_.]|$)|^microsoftexchange|^root$")
# People write from these too.
ADMINISTRATOR = re.compile(r"(sys|mail)?admin(istrator)?$|root$|post[-_.]?master$")
NO_REPLY = re.compile(
    r"(^|[-_.+=])(no[-_.]?(reply|replies|response|responder?|answer)|(do[-_.]?not|dont)[-_.]?(reply|respond|answer)"
    r"|ne[-_.]?pas[-_.]?repondre|nao[-_.]?respond(a|er)|non[-_.]?rispondere|nicht[-_.]?antworten|keine[-_.]?antwort"
    r"|niet[-_.]?beantwoorden|nie[-_.]?odpowiadaj|svara[-_.]?inte|ikke[-_.]?svar"
    r"|auto[-_.]?(reply|responder|mailer|confirm))"
    r"($|[^a-z])|noreply|donotreply"
)
NOTIFIER = re.compile(r"(notifications?|notify|alerts?|newsletters?|mailer|daemon|cron|nagios|jenkins)($|[-+_])")
ROLE = re.compile(
    r"(support|help|helpdesk|info|contact|service|sales|billing|team|hello|care"
    r"|customer\w*|orders?|reply|news)($|[-+_.])"
)

BOUNCE_SUBJECT = re.compile(
    r"\W{0,3}(undeliver(able|ed)|returned (e?mail|message)|mail (delivery|(system )?error|could not be|failure)"
    r"|(message )?delivery (status|fail|has failed|report|notification|problem"
    r"|error|delayed|warning)|failure (notice|deliv)"
    r"|failed (e?-?mail|message|delivery)|(automatically )?rejected (e?-?mail|message)|(e?-?mail|message) rejected"
    r"|non[- ]?delivery|(warning: )?(could not send|message .{0,40}delayed)"
    r"|delayed mail|message (not delivered|delayed)"
    r"|(your )?(message|e?mail) (could not be|was not|is not|cannot be) delivered|permanent delivery|unable to deliver"
    r"|unzustellbar|nicht zustellbar|non remis|échec de (la )?(remise"
    r"|distribution)|no se puede entregar|non recapitabile"
    r"|não (é possível|foi possível) entregar|onbestelbaar|olevererbart|nie można dostarczyć|nedoručiteln"
    r"|не удается доставить|недоставленное"
    r"|(ваше )?сообщение не доставлено|配信不能|メール(送信)?エラー|未送达|退信|系统退信)"
)
BOUNCE_TEXT = re.compile(
    r"(could not|couldn't|cannot|not|unable to|wasn't|n't able to) (be )?deliver|undeliver|delivery (has )?fail"
    r"|delivery to the following|user unknown|unknown user|no such (user|mailbox)|mailbox (is )?(full|unavailable)"
    r"|permanent (fatal )?(error|failure)|over ?quota|\b5[57]\d[ -]{1,3}(#?5\.\d"
    r"|requested|user|<)|invalid (user|recipient)"
    r"|recipient address rejected|did not reach|final-recipient:|送信できません"
    r"|original message (follows|as received)|(failed|unknown) recipient|automatically rejected|quota exceeded"
    r"|(user|recipient) (is )?not (known|found|recogni[sz]ed)"
)
SERVER_NAME = re.compile(r"\W?(mail delivery|(e?-?mail|system) administrator|postmaster|mail system|mailer.?daemon)")
BOUNCE_OPENING = re.compile(
    r"\W{0,80}(this (message was created automatically|is (the|an automatically generated) (mail|postfix|delivery))"
    r"|your (message|e?-?mail)\b|the following (message|address|recipient)|delivery (has failed|to the following)"
    r"|we (could not|couldn't|were unable to) deliver your"
    r"|the original message was received|transcript of session|hi\. this is the qmail)"
)
# A greeting, thanks or the first person. Servers that say "I" are known by their address.
PERSONAL = re.compile(
    r"\b(hi|hello|hey|dear|thanks|thank you|regards|fyi|i|my|me|we|our|hallo|guten|ich|wir|bonjour|je|nous|hola|buenos"
    r"|ciao|buongiorno|salve|olá|hej|hei|ik|wij|dzień dobry|здравствуйте|добрый)\b(?![-@]|\.\w)|你好|您好|お世話"
)
GREETING = re.compile(r"(hi|hello|hey|good (morning|afternoon)|hallo|guten|bonjour|hola|i|my|our)\b(?![.!] this is)")
RETURNED_HEADERS = re.compile(r"\b(received: (from|by) |return-path: <|reporting-mta: |final-recipient: )")
LIST_REFUSAL = re.compile(
    r"(are|is) not (a )?member|awaits moderator approval|not allowed to post|duplicated message-id"
)
DELAY = re.compile(
    r"warning (message )?only|only a (temporary|warning)|(do not|don't|no) (need|have) to resend|has been delayed"
    r"|delivery (is |has been )?delayed|will (keep trying|continue|retry|be retried)|not yet been delivered"
    r"|hasn't been delivered yet|attempts will continue|delivery incomplete"
)
DELAY_SUBJECT = re.compile(
    r"\W{0,3}(warning(?!.{0,200}(user unknown|unknown user|no such))|delayed|delivery delayed|verzöger|retard)"
    r"|.{0,40}\(delay\)"
)
COMPLAINT_SUBJECT = re.compile(r"complaint about message from \S+$|e?mail feedback report for|abuse report for ")

AUTO_REPLY_SUBJECT = re.compile(
    r"\W{0,2}(automat(ic|ed) (reply|response)|auto[- _]?(reply|respons?e?|responder|svar|antwort)|auto(?=:)"
    r"|out of (the )?office( auto ?reply| reply| notification)?|ooo|automatische antwort|abwesenheit(snotiz|smeldung)?"
    r"|abwesend|réponse automatique|absence du bureau|respuesta automática|fuera de la oficina|risposta automatica"
    r"|fuori sede|resposta automática|automatisch antwoord|afwezig(heid)?|automatiskt? svar|automaattinen vastaus"
    r"|odpowiedź automatyczna|automatyczna odpowiedź|automatická odpově[dď]|automatikus válasz|răspuns automat"
    r"|otomatik yanıt|αυτόματη απάντηση|автоматический ответ|автоответ|自動返信|自動応答|自动回复|自动答复|自動回覆"
    r"|자동 ?(회신|응답)|תשובה אוטומטית|رد تلقائي)\s?(?P<colon>[:：\])】]|re:|- )?"
)
# A customer might start a subject with these; the rest are a mail program's words.
ABSENCE = re.compile(r"\W{0,2}(out of|ooo|abwesend|abwesenheit\b|absence|fuera|fuori|afwezig)")
ABSENT_SUBJECT = re.compile(r"(is out of the office|ist außer haus)\.?( \(|$)")
ABSENT_TAG = re.compile(r"[(\[](out of (the )?office|on (vacation|leave)|away|abwesend|auto[- ]?reply)[)\]]$")
# The writer wants something of us. An absence notice only sends its reader elsewhere.
REQUEST = re.compile(
    r"\bplease (add|pause|cancel|stop|change|move|fix|refund|enable|disable|turn|switch|set|hold|extend|suspend)\b"
    r"|\b(i|we|and) (need|want|would like)\b"
    r"|\b(my (question|account|subscription|order)|i asked|a (human|real person))\b"
)
CALLS_ITSELF_AUTOMATIC = re.compile(
    r"(^|[.!,] )this is an auto(mat(ic|ed)|-generated) (reply|response)( to your|[.,:])"
    r"|(^|[.!,] )(dies ist eine automatische?( generierte| erstellte)? antwort|ceci est une réponse automatique"
    r"|est[ae] es una respuesta automática|questa è una risposta automatica|esta é uma resposta automática"
    r"|dit is een automatisch antwoord|это автоматический ответ)[.,:]"
)
AWAY = re.compile(
    r"\b(i am|i'm|i’m|i will be|we are|is) (currently |now )?(out of (the )?office|away|on (annual |parental )?"
    r"(leave|vacation|holiday))|this is an automat(ic|ed) (reply|response)"
    r"|\bi will not be reading my e?-?mail|nicht im büro|bin .{0,50}(abwesend|im urlaub)"
    r"|je suis (actuellement )?absent|(estoy|estaré) fuera|sono (assente|fuori)|ben .{0,30}afwezig"
)
MACHINE_WRITTEN = re.compile(
    r"this (is an?|e?-?mail (is|was)|message (is|was|has been)) (an? )?(automat(ed|ic|ically)|auto-?generated|generated"
    r" automatically|sent automatically)|do not reply (directly )?to this|automatisch (generiert|erstellt|erzeugt)"
)
RECEIPT_SUBJECT = re.compile(r"(read|not read|gelesen|lu|leído|letto|read receipt|return receipt( \(\w+\))?) ?[:-]")
RECEIPT_TEXT = re.compile(
    r"(your message|ihre nachricht|votre message|this is a re).*(was (read|deleted|displayed)|gelesen|a été lu)"
)
REPORT_SUBJECT = re.compile(r"(\[\w+\] )?report domain: \S+ submitter:|\[auto[- ]?generated\]|cron <\S+@\S+>")
