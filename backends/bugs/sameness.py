"""Decides whether a report is about a bug that is already known. In doubt it is not: a wrong merge hides a bug.

Embeddings find the known reports on the same topic, but score "export crashes" and "export is slow" like paraphrases.
So the nearest ones are also compared by symptom, error code, swapped words and entailment. bench/bugs.py measures it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np

from backends.bugs.gist import Gist, gist, symptoms, telling_words
from backends.encoders.inference import ENTAILER, Vectors, embed, score_pairs
from basics.stems import stem

_SAME = 0.58  # on the scale of the cosine, to which the following are added
_SHARED_SYMPTOM = 0.09
_OTHER_SYMPTOM = -0.25
_SHARED_CODE = 0.12
_WORDY = 0.18  # taken away by degrees between these lengths
_WORDS = (20, 45)
_ENTAILMENT = 0.09  # the most that each of the two directions can add or take away
_SURE_LOGIT = 4.5

_LEAST_COSINE = 0.35
_NEAREST = 24
_READ_CLOSELY = 3
_MAX_TOKENS = 96
_SAME_FRAME = 0.6
_SYNONYMS = 0.6


@dataclass(frozen=True)
class Wording:
    title: str
    description: str


def vector(wording: Wording) -> Vectors:
    """Half for all that is said and half for the topic alone, or any two crashes would be alike."""
    said = gist(wording.title, wording.description)
    return np.asarray(embed([said.text, said.topic], max_tokens=_MAX_TOKENS).ravel() / np.sqrt(2), np.float32)


def same_bug(new: Wording, known: Sequence[tuple[str, Wording, Vectors]]) -> str | None:
    """The id of the known bug that `new` is about. Several entries may share an id."""
    ours = gist(new.title, new.description)
    if not known or not (ours.topic or ours.codes):  # two people who say "it is broken" may mean anything
        return None
    for score, bug, theirs in _candidates(ours, vector(new), known)[:_READ_CLOSELY]:
        if ours.text.casefold() == theirs.text.casefold() or _holds_up(score, ours.text, theirs.text):
            return bug
    return None


def _candidates(
    ours: Gist, own: Vectors, known: Sequence[tuple[str, Wording, Vectors]]
) -> list[tuple[float, str, Gist]]:
    cosines = np.array([own.dot(theirs) for _, _, theirs in known])
    found: list[tuple[float, str, Gist]] = []
    ruled_out = set()
    for place in np.argsort(-cosines, kind="stable")[:_NEAREST]:
        if cosines[place] < _LEAST_COSINE:
            break
        bug, wording, _ = known[place]
        theirs = gist(wording.title, wording.description)
        # One report rules out its whole bug. Otherwise a vaguer report of that bug would be a way in.
        if ours.excludes(theirs) or (not found and _swaps_a_word(ours.body, theirs.body)):
            ruled_out.add(bug)
        elif theirs.topic or theirs.codes:
            found.append((float(cosines[place]) + _agreement(ours, theirs) - _wordiness(ours, theirs), bug, theirs))
    return sorted((entry for entry in found if entry[1] not in ruled_out), key=lambda entry: -entry[0])


def _agreement(ours: Gist, theirs: Gist) -> float:
    if ours.codes & theirs.codes:
        return _SHARED_CODE
    if ours.symptoms and theirs.symptoms:
        return _SHARED_SYMPTOM if ours.symptoms & theirs.symptoms else _OTHER_SYMPTOM
    return 0.0


def _wordiness(ours: Gist, theirs: Gist) -> float:
    """Two long mails about one product are alike whatever they report."""
    words = (len(ours.text.split()) + len(theirs.text.split())) / 2
    return float(np.interp(words, _WORDS, (0, _WORDY)))


def _swaps_a_word(ours: str, theirs: str) -> bool:
    """Whether one sentence is said of two things: "I cannot pin a message" and "I cannot forward a message"."""
    first, second = ours.lower().split(), theirs.lower().split()
    matcher = SequenceMatcher(None, first, second)
    if matcher.ratio() < _SAME_FRAME:
        return False
    one, other = ({stem(word): word for word in telling_words(text) if word.isalpha()} for text in (ours, theirs))
    left = [word for root, word in one.items() if root not in other]
    right = [word for root, word in other.items() if root not in one]
    if not left or not right or symptoms(" ".join(left)) & symptoms(" ".join(right)):
        return False
    vectors = embed([" ".join(left), " ".join(right)], max_tokens=_MAX_TOKENS)
    return bool(vectors[0] @ vectors[1] < _SYNONYMS)


def _holds_up(score: float, ours: str, theirs: str) -> bool:
    """Asks the entailment model in each direction, for as long as its answer could change the verdict."""
    for left, pair in ((2, (ours, theirs)), (1, (theirs, ours))):
        if abs(score - _SAME) > left * _ENTAILMENT:
            break
        contradiction, entailment, _ = score_pairs([pair], ENTAILER, _MAX_TOKENS)[0]
        score += _ENTAILMENT * float(np.clip((entailment - contradiction) / _SURE_LOGIT, -1, 1))
    return score >= _SAME
