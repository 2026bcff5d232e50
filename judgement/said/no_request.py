"""Whether a mail asks nothing of us, judged by its words. `mail.reading.gestures` knows those that its form gives away."""

import re
from pathlib import Path

from basics.courtesies import without_greeting
from judgement.labelled import labelled_lines
from judgement.said.learner import Learner
from judgement.said.thanks import is_thanks
from judgement.said.trimming import Said

_FROM = 0.2  # by how much the other kinds together must outscore a request
_THANKS_FROM = -0.2  # each of its clauses is judged as well
_KINDS = {
    "thanks": "It reads like a thank-you.",
    "pitch": "It reads like a sales pitch.",
    "receipt": "It reads like another desk's receipt.",
    "notice": "It reads like an invitation or a recall notice.",
}


def _as_one(subject: str, text: str) -> str:
    topic = re.sub(r"^(\w{2,3}: ?)+", "", subject[:200])
    return f"{topic}\n{without_greeting(text[:2000])}"


def _examples() -> dict[str, str]:
    labelled = labelled_lines(Path(__file__).with_name("mails.txt"))
    return {_as_one(*mail.split(" | ", 1)): label for mail, label in labelled.items()}


_LEARNER = Learner(_examples, max_tokens=128)


def why_no_request(said: Said) -> str:
    """What it is instead, in words for a reviewer. Empty if it may ask something."""
    scores = _LEARNER.scores(_as_one(said.subject, said.text))
    request, thanks = scores.pop("request"), scores.pop("thanks")
    # Under "Re:" the subject is old. Otherwise it may be the request, with only "Thanks" beneath it.
    is_reply = re.match(r"\w{2,4}: ", said.subject)
    if (is_reply or thanks - request >= _THANKS_FROM) and is_thanks(said):
        return _KINDS["thanks"]
    kind = max(scores, key=scores.__getitem__)
    return _KINDS[kind] if scores[kind] - request >= _FROM else ""
