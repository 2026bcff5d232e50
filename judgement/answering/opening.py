"""Checks the model's sentence above a quotation. It goes out unseen, so only a form that asserts nothing passes."""

import re

from backends.encoders.inference import embed
from basics.sentences import sentences
from basics.stems import stem
from basics.text import one_line
from judgement.draft_check import check_draft
from judgement.draft_check.text import content, listed

_TIE = re.compile(
    r"(?:(?:Thanks|Thank you)(?: so much| very much)? for (?:asking|writing|getting in touch|your (?:question|message))"
    r" (?:about|how to)|You asked (?:about|how to)|(?:(?:I|We)(?:'m|'re| am| are) )?(?:[Hh]appy|[Gg]lad) to help with"
    r"|(?:(?:I|We)(?:'m|'re| am| are) )?[Ss]orry (?:for|about|to hear about) (?:the|your) trouble with)"
    r" (?P<topic>[A-Za-z]+(?:[ /-][A-Za-z]+){0,13})[.!]"
)
# No pronoun but "your", no auxiliary and no negation: with these alone a topic cannot grow into a statement.
_JOINING = listed("a an the your to in on of for from with into at and or between up out off how another")
_PLAIN_VERBS = "add change create find fix manage move receive set show turn update use view"
_ON_TOPIC = 0.35  # similarity to the mail


def safe_opening(written: str, *, mail: str, article: str, told: str) -> str:
    """The sentences that pass, or "". `told` is the team's own text: its guidance, and facts about this customer."""
    kept: list[str] = []
    for sentence in sentences(one_line(written))[:3]:
        ties = not any(map(_TIE.fullmatch, kept)) and _ties(sentence, mail, f"{article} {told}")
        if sentence not in kept and (ties or _is_told(sentence, mail, told)):
            kept.append(sentence)
    return " ".join(kept)


def _ties(sentence: str, mail: str, ours: str) -> bool:
    """Its topic is in our own words. The customer's, repeated, would let a forger mail anything to anyone."""
    if not (tie := _TIE.fullmatch(sentence)):
        return False
    words = re.findall("[a-z]+", tie["topic"].lower())
    known = {stem(word) for word in re.findall("[a-z]+", f"{ours} {_PLAIN_VERBS}".lower())}
    if words[-1] in _JOINING - {"up", "out", "off"}:
        return False
    if not all(word in _JOINING or (content(word) and stem(word) in known) for word in words):
        return False
    topic, asked = embed([tie["topic"], mail])
    return float(topic @ asked) >= _ON_TOPIC


def _is_told(sentence: str, mail: str, told: str) -> bool:
    words = {stem(word) for word in re.findall(r"\w+", sentence.lower())} - _JOINING
    known = {stem(word) for word in re.findall(r"\w+", told.lower())}
    return sentence.endswith((".", "!")) and words <= known and not check_draft(sentence, mail=mail, sources=[told])
