"""Whether a mail thanks us and wants nothing more. Every clause must say so, so one that does not is enough."""

import re
from functools import partial
from pathlib import Path

from basics.courtesies import is_sign_off, without_greeting
from basics.sentences import paragraphs, sentences, tidy
from judgement.holds.words import holds_by_words
from judgement.labelled import labelled_lines
from judgement.said.learner import Learner
from judgement.said.trimming import Said
from mail.reading.gestures import FRIENDLY
from mail.reading.notices import words_of

_LEARNER = Learner(partial(labelled_lines, Path(__file__).with_name("clauses.txt")))
_MAX_CHARACTERS = 600
_CLAUSE_WORDS = 14
_LIKELY_FROM, _PLAIN_FROM = 0.1, 0.35
_CLAUSE_END = re.compile(r"[,;:()]|\.{2,}|…| [-–—] |[–—]| and (?!running)| so (?=i |we |it |you )")
_SMILEY = re.compile(r"[:;]-?[)D]")
_THANKS = re.compile(
    r"thank|\b(?:thx|ty|ta|cheers|tack|takk?)\b|appreciat|grateful|dank|merci|gracias|grazie|obrigad|dzięk|спасибо"
    r"|شكر|תודה|谢|ありがと"
    r"|\b(?:work(?:ed|s|ing)|(?:re)?solved|sorted|fixed|did the trick|figured|never mind|pleased)\b"
)
# An encoder hardly tells "it works" from "it works, but", so these are not left to it.
_GOES_ON = re.compile(
    r"[?？؟¿]|:-?\(|[👎😞😟😠😡😢😭🙁☹😕🙄❌❓]|https?://|\b(?:but|however|(?:al)?though|still|yet|except|unfortunately"
    r"|unless|until|apart from|in advance|aber|leider|mais|pero|però|maar|но)\b"
)
_DENIES = re.compile(r"n't\b|\b(?:not|cannot|[dw]ont|didnt|doesnt|cant|isnt|nicht|pas|non|não|niet|не)\b(?!.*any ?more)")


def is_thanks(said: Said) -> bool:
    """Likely enough to spare it a ticket and an answer. A person still sees it."""
    return _contentment(said) >= _LIKELY_FROM


def is_plain_thanks(said: Said) -> bool:
    """So plainly that nobody need see it."""
    return _contentment(said) >= _PLAIN_FROM and not holds_by_words(tidy(said.text))


def _contentment(said: Said) -> float:
    """The score of its least contented clause, from about -1 to 1."""
    if len(said.text) > _MAX_CHARACTERS:
        return -1
    text = FRIENDLY.sub(", thanks, ", _SMILEY.sub(" ", without_greeting(tidy(said.text)))).lower()
    sign_offs = " ".join(filter(is_sign_off, said.apart)).lower()
    if _GOES_ON.search(text) or not _THANKS.search(f"{text} {sign_offs}"):
        return -1
    whole = [sentence for paragraph in paragraphs(text) for sentence in sentences(paragraph)]
    clauses = [clause.strip(" .!") for sentence in whole for clause in _CLAUSE_END.split(sentence) if words_of(clause)]
    least = 1.0 if clauses else -1.0
    for clause in clauses:
        scores = _LEARNER.scores(clause)
        score = scores["content"] - scores["wants"]
        if _DENIES.search(clause) or len(clause.split()) > _CLAUSE_WORDS:  # never plain
            score = min(score - _LIKELY_FROM, _LIKELY_FROM)
        least = min(least, score)
        if least < _LIKELY_FROM:
            break
    return least
