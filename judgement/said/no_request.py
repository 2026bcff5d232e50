"""Whether a mail asks nothing of us, by its words. `mail.reading.gestures` knows those that their form gives away."""

import re
from pathlib import Path

from basics.courtesies import without_greeting
from judgement.labelled import labelled_lines
from judgement.said.learner import Learner
from judgement.said.thanks import contentment
from judgement.said.trimming import Said

_FROM = 0.15  # by how much another kind must outscore a request
_CLAUSES_FROM = 0.1
_FEW_WORDS = 6
_REPLY = re.compile(r"^(\w{2,4}: ?)+")
_KINDS = {
    "thanks": "It reads like a thank-you.",
    "pitch": "It reads like a sales pitch.",
    "receipt": "It reads like another desk's receipt.",
    "notice": "It reads like an invitation or a recall notice.",
}


def _as_one(subject: str, text: str) -> str:
    topic = _REPLY.sub("", subject[:200])
    return f"{topic}\n{without_greeting(text[:2000])}"


def _examples() -> dict[str, str]:
    labelled = labelled_lines(Path(__file__).with_name("mails.txt"))
    return {_as_one(*mail.split(" | ", 1)): label for mail, label in labelled.items()}


_LEARNER = Learner(_examples, max_tokens=128)


def why_no_request(said: Said) -> str:
    """What it is instead, in words for a reviewer. Empty if it may ask something."""
    scores = _LEARNER.scores(_as_one(said.subject, said.text))
    request, thanks = scores.pop("request"), scores.pop("thanks")
    if _is_thanks(said, thanks - request):
        return _KINDS["thanks"]
    kind = max(scores, key=scores.__getitem__)
    return _KINDS[kind] if scores[kind] - request >= _FROM else ""


def _is_thanks(said: Said, as_a_whole: float) -> bool:
    least = contentment(said)
    if _REPLY.match(said.subject):
        return least >= _CLAUSES_FROM or (least >= -_FROM and as_a_whole >= _FROM)
    if len(said.text.split()) <= _FEW_WORDS and said.subject:  # the request may be the subject, over a mere "Thanks"
        return least >= _CLAUSES_FROM and contentment(Said("", said.subject)) >= _CLAUSES_FROM
    return least >= -_FROM and as_a_whole >= (-_FROM if least >= _CLAUSES_FROM else _FROM)
