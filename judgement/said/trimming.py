"""The one step that sets a mail's trimmings apart. All that judges, searches or files a mail starts from its result."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from basics.sentences import tidy
from judgement.holds.foreign import says_something_foreign
from judgement.said.footers import without_footers
from judgement.said.signatures import without_signatures
from mail.reading.notices import EDGE, untagged, words_of

_FRAME = re.compile(r"[-_=*~#+\[\]|!\s]*")


class Said(NamedTuple):
    subject: str
    text: str
    apart: tuple[str, ...] = ()  # banners, footers, signatures and "sent from" lines


def what_was_said(subject: str, text: str, keep: Sequence[str] = ()) -> Said:
    """`keep` are the team's own phrases, which count wherever they stand. With no trimmings, the text is as it was."""
    if len(text) > 2 * EDGE:
        (head, top), (tail, bottom) = without_footers(text[:EDGE]), without_footers(text[-EDGE:])
        rest, apart = head + text[EDGE:-EDGE] + tail, top + bottom
    else:
        rest, apart = without_footers(text)
    if (opening := untagged(rest[:60])) != rest[:60].strip():
        rest = opening + rest[len(rest[:60].rstrip()) :]
    signed = _unframed(rest) if apart else rest
    rest, signature = without_signatures(signed)
    if signature and says_something_foreign(rest[-EDGE:]) and not says_something_foreign(signed[-2 * EDGE :]):
        rest, signature = signed, []  # only the sign-off above it shows that this is a footer
    apart += signature
    plain = untagged(subject)
    if not words_of(rest[:EDGE]) and not words_of(plain):  # they may be the point, and there is nothing else to judge
        return Said(plain, text)
    if _has_more(f"{subject} {text}", f"{plain} {rest}", keep):
        return Said(subject, text)
    return Said(plain, re.sub(r"\n{3,}", "\n\n", rest).strip() if apart else rest, tuple(apart))


def _unframed(text: str) -> str:
    """Without the rules and brackets that stood around a notice."""
    lines = text.split("\n")
    worded = [at for at, line in enumerate(lines) if not _FRAME.fullmatch(line)]
    return "\n".join(lines[worded[0] : worded[-1] + 1]) if worded else ""


def _has_more(whole: str, rest: str, phrases: Sequence[str]) -> bool:
    if not phrases:
        return False
    whole, rest, *wanted = (" ".join(tidy(text).casefold().split()) for text in (whole, rest, *phrases))
    return any(rest.count(phrase) < whole.count(phrase) for phrase in wanted)
