"""Whether a mail asks nothing of us, by its words. `mail.reading.gestures` knows those that their form gives away."""

import re
from pathlib import Path

from basics.courtesies import without_greeting
from basics.sentences import sentences
from cases.errors import NeedsPerson
from judgement import multilingual
from judgement.holds.foreign import written_in
from judgement.intent.shipped import shipped_examples
from judgement.labelled import labelled_lines
from judgement.said.learner import Learner
from judgement.said.thanks import contentment, goes_on
from judgement.said.trimming import Said

_FROM = 0.15  # by how much another kind must outscore a request
_FOREIGN_FROM = 0.25
_CLAUSES_FROM, _SENTENCE_FROM = 0.1, 0.25
_MAX_SENTENCES = 12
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


def _sentence_examples() -> dict[str, str]:
    requests = (mail.partition("\n")[2] for mail, label in _examples().items() if label == "request")
    asked = {sentence: "request" for text in requests for sentence in sentences(text)}
    return asked | labelled_lines(Path(__file__).with_name("telling.txt"))


_LEARNER, _SENTENCES = Learner(_examples, max_tokens=128), Learner(_sentence_examples)


def foreign_examples() -> dict[str, str]:
    """With the classifier's, since a request that is taken for none would get no draft."""
    requests = (_as_one(example.subject, example.body) for example in shipped_examples().values())
    return dict.fromkeys(requests, "request") | _examples()


_FOREIGN = multilingual.Learner(foreign_examples, sharpness=2, penalty=0.2)


def _why_none_in_foreign(said: Said) -> str:
    try:
        (scores,) = _FOREIGN.scores([_as_one(said.subject, said.text)])
    except NeedsPerson:  # there is no encoder, which the holds report
        return ""
    kind = max(_KINDS, key=scores.__getitem__)
    may_ask = kind == "thanks" and goes_on(said.text)
    return _KINDS[kind] if scores[kind] - scores["request"] >= _FOREIGN_FROM and not may_ask else ""


def why_no_request(said: Said) -> str:
    """What it is instead, in words for a reviewer. Empty if it may ask something."""
    if written_in(said.subject, said.text):
        return _why_none_in_foreign(said)
    scores = _LEARNER.scores(_as_one(said.subject, said.text))
    request, thanks = scores.pop("request"), scores.pop("thanks")
    if _is_thanks(said, thanks - request):
        return _KINDS["thanks"]
    kind = max(scores, key=scores.__getitem__)
    if scores[kind] - request >= _FROM:
        return _KINDS[kind]
    # A pitch may pose as a bug report, and a receipt repeats our subject. Then one sentence gives it away.
    for kind in ("pitch", "receipt"):
        if scores[kind] - request >= -_FROM and _best_sentence(said.text, kind) >= _SENTENCE_FROM:
            return _KINDS[kind]
    return ""


def _best_sentence(text: str, kind: str) -> float:
    each = map(_SENTENCES.scores, sentences(without_greeting(text[:2000]))[:_MAX_SENTENCES])
    return max((scores[kind] - scores["request"] for scores in each), default=-1)


def _is_thanks(said: Said, as_a_whole: float) -> bool:
    least = contentment(said)
    if _REPLY.match(said.subject):
        return least >= _CLAUSES_FROM or (least >= -_FROM and as_a_whole >= _FROM)
    if len(said.text.split()) <= _FEW_WORDS and said.subject:  # the request may be the subject, over a mere "Thanks"
        return least >= _CLAUSES_FROM and contentment(Said("", said.subject)) >= _CLAUSES_FROM
    return least >= -_FROM and as_a_whole >= (-_FROM if least >= _CLAUSES_FROM else _FROM)
