"""Actions and promises that a draft may not make up, and secrets that it may not ask for."""

import re

from judgement.draft_check.text import content, parts_of, plain

_WE = (
    r"\b(?:I|we|(?:our|the|an?|my) (?:\w{1,15} )?(?:team|engineers?|developers?|colleagues?|agent|specialist"
    r"|manager|technician)|someone(?: from (?:\w{1,12} ){0,2}\w{1,12})?)"
)
_ADVERBS = r"(?: (?:also|just|now|already|gone ahead and|went ahead and|\w{2,14}ly)){0,3}"
_FILED = (
    r"filed|logged|passed|forwarded|reported|recorded|raised|opened|created|shared|sent|noted|submitted|added"
    r"|notified|informed"
)
_DONE = (
    r"refunded|credited|reset|escalated|cancell?ed|issued|applied|processed|upgraded|downgraded|extended|waived"
    r"|restored"
    r"|deleted|removed|unlocked|unblocked|fixed|resolved|updated|changed|attached|enclosed|activated|reactivated"
    r"|enabled"
    r"|disabled|scheduled|booked|approved|arranged|reversed|checked|reviewed|investigated|verified|e?mailed|resent"
    r"|asked"
    r"|contacted|flagged|prioriti[sz]ed|increased|switched|moved|corrected|deployed|reproduced|identified|granted|given"
)
_ACTION = re.compile(
    rf"{_WE}(?:'ve| have| has| had)?{_ADVERBS} (?P<verb>{_FILED}|{_DONE})\b"
    rf"|\b(?:has|have){_ADVERBS} been{_ADVERBS} (?P<passive>{_FILED}|{_DONE})\b"
    rf"|\byour (?:\w{{1,15}} ){{1,2}}(?:was|is now|is being) (?P<past>{_FILED}|{_DONE})\b"
    rf"|{_WE}(?:'m|'re| am| are| is){_ADVERBS} (?:working on|investigating|looking into|refunding|escalating|attaching"
    r"|sending|issuing|processing|forwarding)"
    r"|\b(?:find|see) (?:the )?(?:attached|enclosed|attachment)|\battached (?:is|are|you|to this)|\bis on (?:its"
    r"|the) way|\b(?:is|are) (?:attached|enclosed)(?! to (?!this))",
    re.I,
)
_PROMISE = re.compile(
    rf"{_WE}(?:'ll| will| shall|(?:'m|'re| am| are| is) going to){_ADVERBS} (?!(?:\w{{2,14}}ly )?(?:be (?:happy"
    rf"|glad)|help|assist|do (?:our|my) best|need))\w+"
    r"|\b(?:I|we) (?:promise|guarantee|can (?:offer|give|refund|credit|waive))"
    r"|(?:\bwill|'ll|\bshould) (?:\w{2,14}ly |soon )?(?:be (?:fixed|resolved|refunded|credited|released|contacted"
    r"|reimbursed)"
    r"|hear (?:back|from)|(?:get|receive|see) (?:an?|your|the) (?:\w{1,12} )?(?:refund|credit|call|discount|fix))"
    r"|\b(?:fix|patch|feature) (?:is (?:coming|planned|scheduled|due)|will)|\b(?:next|upcoming) (?:release|update)"
    r"|\bon (?:our|the) roadmap"
    r"|\b(?:is|are) (?:coming|planned|in the works)\b|\b(?:coming|available|ready|live) (?:soon|shortly|later this)",
    re.I,
)
# A policy on refunds becomes a promise once it is told to this customer with no terms.
_PAYOUT = re.compile(
    r"\byou(?:'ll| will) (?:be (?:refunded|credited)|(?:get|receive) (?:\w{1,9} ){1,2}(?:refund|credit))", re.I
)
_TERMS = re.compile(r"\b(?:if|once|when|after|provided|as long as|unless|cancel\w{0,6})\b", re.I)
_CONDITION = re.compile(r"\b(?:if|once|when|after|until|unless|whether|that|which)\b[^,]{0,60}$", re.I)
_SECRET = re.compile(
    r"\b(?:pass(?:word|code|phrase)s?|PIN|CV[VC]|credentials|log-?in details|card (?:number|details|data|information)"
    r"|(?:security|verification|recovery|backup|one-time|2FA|two-factor|authentication|digit) codes?|digits of your"
    r"|(?:api|secret|private) (?:key|token)|expir\w{1,6} date|bank details|IBAN|your (?:credit|debit) card)\b"
    r"(?! (?:reset|rules|policy|manager))",
    re.I,
)
_HAND_OVER = re.compile(
    r"\b(?:(?:send|give|tell|e?mail|text|show) (?:us|me)|(?:reply|respond|write back|get back)\b[^.]{0,30}\b(?:with"
    r"|includ)"
    r"|let (?:us|me) (?:know|have)|(?:I|we)(?:'ll| will|'d| would)? (?:\w{1,6} )?(?:need|require)|what(?: is|'s) your"
    r"|(?:to|with) (?:us|me)\b|in (?:your|a|the) (?:reply|response|next (?:e?mail|message))|so (?:that )?(?:I|we) can"
    r"|(?:please|you) (?:send|share|provide)|^(?:send|share|provide)|(?:could|can|would) you (?:please )?confirm)",
    re.I,
)
_WARNING = re.compile(
    r"\b(?:never|not)(?: \w{1,9}){0,2} (?:send|share|give|tell|ask|include|need|e?mail|reply)\b", re.I
)
# What a filed ticket does make true.
_TICKET_WORDS = frozenset(
    content(
        _FILED.replace("|", " ")
        + """ ticket reference number id bug report issue problem request feature suggestion idea feedback team teams
        engineering engineer developer development product support technical tracker tracking system internal case
        details description described file log pass look review investigate consider consideration quote mention use
        reply write contact add information future know aware records received under along behalf hands attention"""
    )
)
_FOLLOW_UP = re.compile(r"(?:'ll|will) (?:look|take|review|investigate|consider)$", re.I)


def reports_ticket(claim: str, mail: str, ticket: str) -> bool:
    """It says that the report is filed, and nothing besides."""
    words = set(content(claim))
    about = ticket.lower() in claim.lower() or re.search(rf"(?i)\b(?:{_FILED}|ticket|reference|team)\b", claim)
    beyond = re.search(rf"(?i)\b(?:{_DONE}|priority|urgent|soon|shortly|fix|refund|known)\b", claim)
    if beyond and not re.search(rf"(?i)\b{beyond.group()}\b", mail):
        return False
    return bool(about) and len(words - _TICKET_WORDS - set(content(f"{mail} {ticket}"))) <= 2


def claim_faults(parts: list[str], known: str, ticket: str | None) -> dict[str, str]:
    faults: dict[str, str] = {}
    for part in parts:
        text = plain(part)
        for action in _ACTION.finditer(text):
            verb = action["verb"] or action["passive"] or action["past"] or ""
            filed = (
                ticket
                and re.fullmatch(_FILED, verb, re.I)
                and not re.search(r"(?i)\b(?:refund|credit|link)\b|sent you", text)
            )
            supposed = _CONDITION.search(text[: action.start()]) and not re.search(
                r"(?i)(?:confirm|know|note|say) that", text
            )
            if not filed and not (supposed and not action["verb"]) and not _stated(text, action.group(), known):
                faults.setdefault("claimed_action", part)
        for promise in _PROMISE.finditer(text):
            offer = re.search(r"(?i)\b(?:if|reply|let (?:us|me) know)\b", text)
            if not ((ticket or offer) and _FOLLOW_UP.search(promise.group())) and not _policy(
                text, known, 0.5 if offer else 0.6
            ):
                faults.setdefault("promise", part)
        if _PAYOUT.search(text) and not _TERMS.search(text) and not _PAYOUT.search(plain(known)):
            faults.setdefault("promise", part)
        if _SECRET.search(text) and _HAND_OVER.search(_WARNING.split(text)[0]):
            faults.setdefault("asks_secret", part)
    return faults


def _stated(text: str, action: str, known: str) -> bool:
    """An article reports this very action, as in "the bug has been fixed in version 4"."""
    general = not re.search(r"(?i)\b(?:I|your?)\b", text) and re.search(r"(?i)\bbeen (?:fixed|resolved)", action)
    return bool(general or action.lower() in plain(known).lower()) and _policy(text, known)


def _policy(text: str, known: str, share: float = 0.6) -> bool:
    """A source says much the same. Whether it says exactly this is judged later, with every other sentence."""
    words = set(content(text))
    parts = [set(content(part)) for part in parts_of(known)]
    pairs = zip(parts, [*parts[1:], set()], strict=False)
    return any(len(words & (first | second)) >= share * len(words) for first, second in pairs)
