"""Tells what a sentence asserts from the politeness around it."""

import re

from basics.courtesies import GOODBYE, HELLO
from judgement.draft_check.text import LINK, content, plain

# Stricter about names than in a customer's mail, because what passes for a name here is not checked.
_GREETING = re.compile(
    HELLO + r"\b(?: (?:there|again|all|team|customer|or|[A-ZÀ-Þ][\w.'-]{0,30})){0,4} ?(?:[,!.:—–-] ?|$)"
)
_SIGN_OFF = re.compile(
    rf"(?:^|(?<=[.!] )){GOODBYE}(?:[,.!]? ?$|,(?: (?:from|at|the|team|support|[A-ZÀ-Þ][\w.,'-]{{0,30}})){{1,6}}$)", re.M
)
_CLOSING = re.compile(r"\n\n[A-Z][a-z]{1,12}(?: [A-Za-z]{1,12}){0,2},(?:\n(?:[A-Z][\w'-]{0,20} ?\b){1,4}){1,2}\Z")
_OPENER = re.compile(
    r"(?:(?:many )?thank(?:s| you)|(?:(?:I|we)(?:'m|'re| am| are) )?(?:\w{1,9} )?(?:sorry|glad|happy to help)"
    r"|(?:my |our )?apologies|(?:I|we) (?:\w{1,9} )?(?:apologi[sz]e|appreciate|understand (?:how|your|that this|this))"
    r"|(?:I |we )?hope|(?:vielen )?dank|merci|(?:muchas )?gracias|obrigad|grazie)",
    re.I,
)
# Where a polite opening gives way to something that it asserts.
_TURN = re.compile(
    r"(?:[;:—–]| -|,? but\b|,? however\b|(?:,| and|, and) (?=you|it\b|the\b|we\b|I\b|there|just)|, )", re.I
)
_POLITE = frozenset(
    content(
        """thanks thank help helps helpful happy glad pleased assist assistance question questions concern concerns
        ask know reply respond write back contact reach touch hesitate feel free support team email message trouble
        problem problems issue issues run anytime time great wonderful nice lovely day week weekend luck welcome course
        certainly absolutely worry worries understand frustrating annoying inconvenience confusion patience hear hope
        work works solve resolve fix fixed persist persists continue continues happen happens stuck unclear clear
        additional extra information info detail details instructions guide article articles help center centre page
        link read learn see find full complete check refer topic documentation docs source quick quickly easy simple
        straightforward process try take look closer come anything something enjoy rest answer give go tell report
        feedback suggestion idea sharing valuable value appreciate mean means few options ways two couple short
        experience experiencing encounter require hand sorted explain explained describe described walk set"""
    )
)
_ASKS = re.compile(
    r"\b(?:(?:could|can|would) you(?: please)? (?:tell|let|send|share)|please (?:tell|let) (?:us|me)|let (?:us"
    r"|me) know)",
    re.I,
)
# Mild words alone do not make a sentence polite: "You can find it in the welcome email" asserts something.
_ANCHOR = re.compile(
    r"\b(?:help\w{0,3}|assist\w{0,4}|questions?|hesitate|feel free|reply|write|reach|touch|worr\w{1,4}|problem[.!,]|day"
    r"|weekend|luck|course|certainly|absolutely|understand|frustrating|here|steps?|ways|options|easy|simple|know"
    r"|contact"
    r"|straightforward|patience|feedback|suggestion|idea|should|that's|re welcome|instructions|article|guide)(?!\w)",
    re.I,
)
_SMALL_TALK = re.compile(
    r"(?:and )?(?:(?:enjoy|have (?:an?|fun)|good luck|best of luck|safe|what an?|happy(?= \w{2,20}ing)"
    r"|welcome|congratulations)"
    r"(?: [\w']{1,20}){0,5}|(?:that's|that is) an? (?:\w{1,12} ){1,2}(?:idea|question|suggestion|point)"
    r"|(?:there are|you have) (?:a few|a couple of|several|some|two|three) "
    r"(?:things|ways|options|steps)(?: \w{1,12}){0,4}"
    r"|(?:I|we) can not (?:promise|guarantee|give you|say)(?: [\w']{1,12}){0,7}(?:, though)?"
    r"|it depends(?: \w{1,15}){0,4})"
    r"[.!:]?",
    re.I,
)


def is_frame(sentence: str, draft: str) -> bool:
    """A greeting, a sign-off, or the name under it."""
    text = plain(sentence)
    if _GREETING.fullmatch(text) or _SIGN_OFF.fullmatch(text):
        return True
    # Any short line with a comma, above the name at the end, is a sign-off.
    closing = _CLOSING.search(draft.rstrip()[-160:])
    if closing and sentence in closing.group():
        return True
    if len(text) > 60 or len(text.split()) > 7:
        return False
    named = all(word[0].isupper() or not word[0].isalpha() or word in _IN_NAMES for word in text.split())
    signed = _SIGN_OFF.search(draft[: max(draft.rfind(sentence), 0)].rstrip()[-120:])
    if named and signed:
        return True
    alone = draft.rstrip().endswith(sentence) and draft[: draft.rfind(sentence)].rstrip("—–- ").endswith("\n\n")
    return named and alone and not text.endswith(".") and ">" not in text


_IN_NAMES = ("from", "at", "the", "of", "team", "support", "customer")


def statement(sentence: str, draft: str, mail: str) -> str:
    """What needs support in the sentence: "" when it is only polite."""
    if is_frame(sentence, draft):
        return ""
    text = plain(sentence)
    if greeting := _GREETING.match(text):
        text = text[greeting.end() :].removeprefix("and ")
    while opener := _OPENER.match(text):
        turn = _TURN.search(text, opener.end())
        rest = text[turn.end() :].strip() if turn else ""
        # "Sorry that exports are limited to admins" asserts as much as the same words without the apology.
        head = text[opener.end() : turn.start() if turn else None]
        clause = re.match(r" (?:to (?:say|tell you|confirm)(?: that)?|that) ", head)
        if clause and len(set(content(head)) - _POLITE - set(content(mail))) > 1:
            return text[opener.end() + clause.end() :]
        text = rest
    if _SMALL_TALK.fullmatch(text):
        return ""
    words = set(content(text)) - _POLITE
    if LINK.search(text):
        return text if words else ""
    if not content(text) or (not words and _ANCHOR.search(text)):
        return ""
    new = words - set(content(mail))
    if _ASKS.search(text) and len(new) <= (5 if text.endswith("?") else 2) and not re.search(r"\d", text):
        return ""
    offer = re.match(r"(?:if|should) ", text, re.I) and re.search(r"\b(?:reply|write back|reach out|in touch)\b", text)
    return "" if offer and len(new) <= 1 else text
