"""Picks out what a customer's mail says and asks, without its courtesies."""

import re

from basics.courtesies import is_sign_off, without_greeting
from basics.sentences import sentences

_MAX_CHARACTERS = 20_000
_ASK_CHARACTERS = 500
_REPLY_PREFIX = re.compile(r"^(?:(?:re|fwd?|aw|wg|sv|tr) ?: ?|\[(?:ext|external|#?\d+)\] ?)+", re.I)
_EMPTY_SUBJECT = re.compile(
    r"(?:(?:a|an|quick|small|urgent|general|some|need|needed|please|help|support|questions?|query|[ie]nquiry|request|"
    r"problem|issue|assistance|hi|hello|no|subject)\b\W*)*",
    re.I,
)
_COURTESY = re.compile(
    r"(?:i )?hope (?:you|this|all|your)\b.{0,50}|(?:many )?thank(?:s| you)\b[^,?]{0,50}|any (?:help|advice) .{0,40}|"
    r"(?:i(?: am|'m)? )?look(?:ing)? forward .{0,40}|sorry (?:to|for) [^,?]{0,40}|how are you.{0,12}|"
    r"(?:(?:can|could) (?:you|someone|anyone) )?(?:please )?(?:help|advise|assist)(?: me| us)?(?:,? please)?\W*",
    re.I,
)
_ASKING = re.compile(
    r"\?|\b(?:how (?:do|can|to)|(?:i|we)(?:['’]?d| would)? (?:like|want|need)|trying to|wonder|is there|"
    r"can['’]?t|cannot|unable|not able|won['’]t|(?:not|n['’]?t) work|error|fail|(?:tell|show) (?:me|us)|inquiring)",
    re.I,
)


def said_and_asked(text: str) -> tuple[str, str]:
    """All that is said, and the sentences that ask for something. The first line is the subject, and opens both."""
    if len(text) > _MAX_CHARACTERS:  # a question under a pasted log is at the end
        text = f"{text[: _MAX_CHARACTERS // 2]}\n\n{text[-_MAX_CHARACTERS // 2 :]}"
    subject, *lines = (" ".join(line.split()) for line in text.encode(errors="replace").decode().split("\n"))
    subject = _REPLY_PREFIX.sub("", subject)
    opening = [] if _EMPTY_SUBJECT.fullmatch(subject) else [subject]
    body = without_greeting("\n".join(_unsigned(lines)).strip())
    said = [" ".join(sentence.split()) for sentence in sentences(body)]
    said = [sentence for sentence in said if not _COURTESY.fullmatch(sentence)]
    asking = [sentence for sentence in said if _ASKING.search(sentence)]
    return " ".join(opening + said), " ".join(opening + (asking or said))[:_ASK_CHARACTERS]


def _unsigned(lines: list[str]) -> list[str]:
    """Stops at the sign-off, unless the mail only began with thanks or a question follows."""
    for place, line in enumerate(lines):
        if is_sign_off(line) and len(" ".join(lines[:place]).split()) > 4:
            return lines[:place] + [later for later in lines[place:] if later.endswith("?")]
    return lines
