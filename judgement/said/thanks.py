"""Whether a mail thanks us and wants nothing more. Every clause must say so, so one that does not is enough."""

import re
from functools import cache, partial
from pathlib import Path

from basics.courtesies import is_sign_off, without_greeting
from basics.sentences import paragraphs, sentences, tidy
from judgement.holds.words import holds_by_words
from judgement.labelled import labelled_lines
from judgement.said.learner import Learner
from judgement.said.standard import standard
from judgement.said.trimming import Said
from mail.reading.gestures import FRIENDLY
from mail.reading.notices import stem_of, words_of

_LEARNER = Learner(partial(labelled_lines, Path(__file__).with_name("clauses.txt")))
_MAX_CHARACTERS, _MAX_ANSWER = 600, 5000
_PLAIN_FROM, _WORD_FROM = 0.25, 0.1
_CLAUSE_END = re.compile(r"[,;:()]|\.{2,}|…| [-–—] |[–—]| and (?!running)| so (?=i |we |it |you )")
_SMILEY = re.compile(r"[:;]-?[)D]")
_SUCCESS = re.compile(r"\b(?:work(?:ed|s|ing)|(?:re)?solved|sorted|fixed|did the trick|figured|never mind)\b")
# "That works" may accept an offer.
_IS_OVER = re.compile(r"\b(?:worked|(?:re)?solved|sorted|fixed|did the trick|figured|never mind)\b")
_THANKS = re.compile(
    r"thank|\b(?:thx|ty|ta|cheers|tack|takk?)\b|appreciat|grateful|pleased|dank|merci|gracias|grazie|obrigad|dzięk"
    rf"|спасибо|شكر|תודה|谢|ありがと|{_SUCCESS.pattern}"
)
_OFFERS = re.compile(
    r"\b(?:shall|should|may|can) (?:i|we)\b|would you like|(?:like|want) (?:me|us) to|do you want|please confirm"
    r"|\b(?:i|we) (?:can|could) (?:also )?(?:offer|refund|send|cancel|extend|do|arrange)"
    r"|if you(?:'d| would)? (?:like|want)",
    re.IGNORECASE,
)
# An encoder hardly tells "it works" from "it works, but", so these are not left to it.
_GOES_ON = re.compile(
    r"[?？؟¿]|:-?\(|[👎😞😟😠😡😢😭🙁☹😕🙄❌❓]|https?://|\b(?:but|however|(?:al)?though|still|yet|except|only|unfortunately"
    r"|unless|until|apart from|in advance|aber|leider|mais|pero|però|maar|но)\b"
)
_DENIES = re.compile(
    r"n't\b|\b(?:not|cannot|[dw]ont|didnt|doesnt|cant|isnt|nicht|pas|non|não|niet|не)\b(?!.*any ?more)"
)


def awaits_an_answer(reply: str) -> bool:
    """Whether our reply offered or asked something, so that even a thumbs-up answers it."""
    return bool(_OFFERS.search(reply))


def is_plain_thanks(said: Said, after: str = "") -> bool:
    """So plainly that nobody need see it. `after` is our answer: if that offered something, "Great, thanks" accepts."""
    if contentment(said) < _PLAIN_FROM or (awaits_an_answer(after) and not _IS_OVER.search(said.text.lower())):
        return False
    text = without_greeting(tidy(said.text))
    if holds_by_words(text) or _DENIES.search(text.lower()):
        return False
    if not all(map(_is_familiar, _clauses(text))):
        return False
    # One word can turn a clause round, as in "thanks for the pointless reply", so each new one is judged alone.
    usual = _usual() | {stem_of(word) for word in words_of(f"{said.subject} {after}"[:_MAX_ANSWER])}
    new = (word for word in words_of(text) if stem_of(word) not in usual and not _is_name(word))
    return all(_score(word.lower()) >= _WORD_FROM for word in new)


def goes_on(text: str) -> bool:
    return bool(_GOES_ON.search(text.lower()))


def contentment(said: Said) -> float:
    """The score of its least contented clause, from about -1 to 1."""
    if len(said.text) > _MAX_CHARACTERS:
        return -1
    text = FRIENDLY.sub(", thanks, ", _SMILEY.sub(" ", without_greeting(tidy(said.text))))
    sign_offs = " ".join(filter(is_sign_off, said.apart))
    if goes_on(text) or not _THANKS.search(f"{text} {sign_offs}".lower()):
        return -1
    return min((_score(clause.lower()) for clause in _clauses(text)), default=-1)


def _clauses(text: str) -> list[str]:
    whole = [sentence for paragraph in paragraphs(text) for sentence in sentences(paragraph)]
    clauses = [clause.strip(" .!") for sentence in whole for clause in _CLAUSE_END.split(sentence)]
    return [clause for clause in clauses if words_of(clause) and not _is_name(clause)]


def _is_familiar(clause: str) -> bool:
    """A fault can be told in any words, so a clause with new ones must itself thank us or speak of success."""
    words = words_of(clause)
    return len(words) == 1 or bool(_THANKS.search(clause.lower())) or {*map(stem_of, words)} <= _usual()


def _score(clause: str) -> float:
    scores = _LEARNER.scores(clause)
    return scores["content"] - scores["wants"]


def _is_name(word: str) -> bool:
    is_shaped = word.isalpha() and word.istitle() and stem_of(word) not in _usual()
    return is_shaped and standard(word, "signature") >= _WORD_FROM


@cache
def _usual() -> set[str]:
    content = (text for text, label in _LEARNER.examples().items() if label == "content")
    return {stem_of(word) for text in content for word in words_of(text)}
