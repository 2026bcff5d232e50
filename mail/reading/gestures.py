"""What a mail program sends at the click of a button: a reaction, a recall notice, a meeting's invitation."""

import re

from mail.reading.headers import value_of
from mail.reading.mime import Part

_SHORT = 400  # characters; with more, the sender may have added words
_NAME = r"(?:(?:(?-i:[^\sa-z.!?:])[^\s.!?:]{0,40}\.?|[\w.+-]{1,64}@[\w.-]{1,99}|v[ao]n|de[rln]?|d[ai]|al|bin) ){1,6}"
_REACTED = re.compile(
    rf"(?:\[[\w -]{{1,20}}\]|[^\w\s]{{1,8}})? ?(?:<[^\s>]{{1,200}}> )?{_NAME}"
    r"(?:reacted (?:[^\w\s]{1,8} )?to your (?:message|e?mail)|reacted (?:via|with) \w{1,20}(?: <?https?://\S+)?"
    r"|hat auf (?:ihre|deine) nachricht reagiert|a réagi à votre message|(?:ha reaccionado|reaccionó) a [st]u mensaje"
    r"|ha reagito al (?:tuo )?messaggio|reagiu [àa] sua mensagem"
    r"|heeft (?:gereageerd )?op (?:uw|je) bericht(?: gereageerd)?"
    r"|reagerade på ditt meddelande) ?[:.]?[ _-]*",
    re.IGNORECASE,
)
# Typed by hand, so only the friendly ones: a thumb down or a question mark is a request.
FRIENDLY = re.compile("(?:[👍👌🙏👏🙌❤♥💙💚😊🙂😀😃😄😁🥰😍🎉✅💯][\ufe0f\U0001f3fb-\U0001f3ff ]*){1,10}")
_RECALL = re.compile(
    r"(?:recall|rückruf|rappel|recuperar|recuperación|richiam[ao]|revoca|intrekken|cancelar|återkalla|tilbagekald"
    r"|odwołaj|отзыв|отозвать|撤回|取り消し) ?[:：] ?(.+)",
    re.IGNORECASE,
)
REACTION = "It is an emoji reaction."
_MEETING = re.compile(
    r"(?:(?:updated |new )?invitation|accepted|declined|tentative|cancell?ed|einladung|invitación|invito|uitnodiging)"
    r"[\w ]{0,20}:",
    re.IGNORECASE,
)
_SCHEDULES = re.compile(rb"^METHOD:(?:REQUEST|REPLY|CANCEL|COUNTER|ADD)", re.IGNORECASE | re.MULTILINE)


def is_reaction(root: Part, text: str, *, is_reply: bool) -> bool:
    """`text` is the sender's new text, without notices."""
    if len(text) > _SHORT:
        return False
    line = " ".join(text.split())
    marked = any(
        part.type == "text/vnd.google.email-reaction+json"
        or value_of(part.headers, "Content-Disposition").startswith("reaction")  # RFC 9078
        for part in root.walk(into_messages=False)
    )
    # Gmail adds a line in the sender's language.
    if marked and not re.search(r"[?!]|\w\. \w", re.sub(r"https?://\S+", "", line)) and len(line.split()) <= 10:
        return True
    return bool(is_reply and (_REACTED.fullmatch(line) or FRIENDLY.fullmatch(line)))


def why_no_request(root: Part, subject: str, text: str) -> str:
    """What it is instead, in words for a reviewer, or empty."""
    for part in root.walk(into_messages=False):
        is_calendar = part.type in ("text/calendar", "application/ics") or part.name.lower().endswith(".ics")
        # A calendar file that is only attached may be the one that a customer has trouble with.
        is_meant = is_calendar and (not (part.is_attached or part.name) or _MEETING.match(subject))
        if is_calendar and (is_meant or "method" in part.parameters) and _schedules(part):
            return "It is a meeting's invitation, or an answer to one."
    if "calendarmessage" in value_of(root.headers, "Content-Class"):
        return "It is a meeting's invitation, or an answer to one."
    line = " ".join(text[: _SHORT + 1].split())
    if (recall := _RECALL.match(subject)) and len(text) <= _SHORT:
        quoted = rf"[^?!]{{1,120}}[\"“„«「'] ?{re.escape(recall[1].strip())} ?[\"”“»」'][^?!]{{0,30}}"
        if re.fullmatch(quoted, line):
            return "It is a recall notice."
    return ""


def _schedules(part: Part) -> bool:
    method = part.parameters.get("method", "").upper()
    return method not in ("", "PUBLISH") or bool(_SCHEDULES.search(part.data(4000)))
