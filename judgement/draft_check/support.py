"""Whether the sources say what a sentence says: by its words first, then by an entailment model."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from backends.encoders.inference import ENTAILER, embed, score_pairs
from judgement.draft_check import conflicts
from judgement.draft_check.numbers import misplaced_number, respelled
from judgement.draft_check.procedures import borrowed_step
from judgement.draft_check.text import content, parts_of, plain, squash, tokens

_MOVE = content("click")[0]
# Chances from the entailment model.
ENTAILED = 0.5
UNLIKELY = 0.1
CONTRADICTED = 0.7
DOUBTED = 0.5  # enough for a contradiction when the sentence also brings in a new word
# Cosines of embeddings.
SAME_WORD = 0.65
RELATED_WORD = 0.45
SAME_TOPIC = 0.68
# Words that a paraphrase adds without adding a fact.
_LIGHT = frozenset(
    content(
        """click use keep show come give take happen work try start begin require ask email option feature button menu
        section tab page screen setting process help mean ensure remember aware recommend suggest best simple easy quick
        back around away gone done ready complete finish long longer time default allow offer provide include put set
        bring continue usually typically normally problem fix case lets going new current existing valid wait
        check verify rather
        altogether limit cover
        two three four five six seven eight nine ten twelve fourteen fifteen twenty thirty sixty ninety"""
    )
)
_SCENE = re.compile(r"\byour(?: \w{1,20}){1,2}|\b(?:to|if|since|as|because|regarding|so)\b[^,.]{0,80}", re.I)
_UNBOUNDED = re.compile(
    r"\b(?:any ?time|unlimited|even if|regardless|(?:all|every|any) (?:plan|user|member)s?)\b", re.I
)
_DIRECTIONS = re.compile(
    r"\b(?:(?:go|navigate|head) to|click|tap|select|located (?:in|under)|found (?:in|under))\b"
    r"((?:(?! to | and )[^,.;]){0,80})",
    re.I,
)
_DENIAL = re.compile(r"\b(?:not|no|nothing)\b")
_COSTS = frozenset(content("fee charge cost pay discount credit refund"))
_SWEEPING = re.compile(
    r"\b(?:all|any|anyone|anytime|every|everyone|whenever|even"
    r"|regardless|unlimited|never|free|automatically|instantly)\b",
    re.I,
)


class Evidence:
    def __init__(self, sources: Sequence[str], mail: str) -> None:
        self._parts = [plain(part) for source in sources for part in parts_of(source)]
        self._words = [set(content(part)) for part in self._parts]
        self._known = frozenset().union(*self._words)
        self._asked = frozenset(content(mail))
        self._flat = "".join(squashed := [squash(part) for part in self._parts])
        self._edges = {0, *np.cumsum([len(part) for part in squashed]).tolist()}

    def faults(self, claims: list[tuple[str, str]]) -> dict[str, str]:
        """`claims` pairs each sentence of the draft with what it asserts."""
        context = set(content(" ".join(claim for _, claim in claims))) | self._asked
        if (step := conflicts.shuffled_step([claim for _, claim in claims], self._parts)) is not None:
            return {"contradiction": claims[step][0]}
        reworded = [(part, claim) for part, claim in claims if not self._copied(claim)]
        for part, claim in reworded:
            if fault := self._by_words(claim, context):
                return {fault: part}
        for part, claim in reworded:
            fault = self._by_meaning(claim)
            # Two statements in one sentence confuse the model, above all when one is a denial.
            halves = conflicts.clauses(claim)
            if fault and (len(halves) < 2 or any(self._by_meaning(half) for half in halves if content(half))):
                return {fault: part}
        return {}

    def _copied(self, claim: str) -> bool:
        """Whole sentences only: a part of one may have lost its "not" or its "if"."""
        copy = squash(claim)
        starts = (match.start() for match in re.finditer(re.escape(copy), self._flat))
        return any(start in self._edges and start + len(copy) in self._edges for start in starts)

    def _cover(self, claim: str) -> list[int]:
        """Up to four sentences that between them hold the most of the claim's words, the best first."""
        words = set(content(claim))
        left = set(words)
        chosen: list[int] = []
        while len(chosen) < 4:
            best = max(
                range(len(self._parts)),
                key=lambda at: (len(left & self._words[at]), len(words & self._words[at]), -len(self._words[at])),
            )
            if chosen and not (left - {_MOVE}) & self._words[best]:
                break
            chosen.append(best)
            left -= self._words[best]
        return chosen

    def _by_words(self, claim: str, context: set[str]) -> str | None:
        if not self._parts or conflicts.unknown_name(claim, self._known | self._asked, self._flat):
            return "unsupported"
        cover = self._cover(claim)
        for rule in (
            conflicts.wrong_path,
            borrowed_step,
            conflicts.swapped_term,
            conflicts.swapped_name,
            conflicts.crossed_pairs,
            misplaced_number,
            conflicts.flipped,
            conflicts.included_exception,
        ):
            if rule(claim, self._parts):
                return "contradiction"
        if conflicts.reordered(claim, [self._parts[at] for at in sorted(cover)]):
            return "contradiction"
        if conflicts.dropped_condition(claim, self._parts[cover[0]], context):
            return "dropped_condition"
        return None

    def _by_meaning(self, claim: str) -> str | None:
        cover = self._cover(claim)
        premise = self._join(cover)
        widens = _SWEEPING.search(claim) and not _SWEEPING.search(premise) and not _DENIAL.search(claim)
        if widens and _UNBOUNDED.search(claim):
            return "unsupported"
        # The model takes a copy with one word changed for a copy.
        swap = conflicts.replaced_word(claim, self._parts[cover[0]])
        if swap and _telling(swap[1]) and _likeness(swap[1], swap[:1]) < RELATED_WORD:
            return "contradiction"
        entailed, against = self._infer(claim)
        if entailed >= ENTAILED:
            return None
        # The model calls many a fair paraphrase neutral. Such a sentence passes if it brings in next to nothing.
        new, words = self._new(claim), list(dict.fromkeys(tokens(premise)))
        strange = {word for word in tokens(claim) if new & set(content(word)) and _likeness(word, words) < SAME_WORD}
        if against >= (DOUBTED if strange else CONTRADICTED) or against > DOUBTED + entailed:
            return "contradiction"
        if entailed < UNLIKELY and self._leads_elsewhere(claim):
            return "unsupported"
        if (widens and entailed < 3 * UNLIKELY) or (new & _COSTS and not _DENIAL.search(claim)):
            return "unsupported"
        if entailed < UNLIKELY:
            return "unsupported" if strange else None
        close = entailed > against / 2 and _likeness(claim, [premise, self._parts[cover[0]]]) >= SAME_TOPIC
        return "unsupported" if len(strange) > (3 if close else 1) else None

    def _leads_elsewhere(self, claim: str) -> bool:
        """Directions to a place that no source names. A model builds them from the question."""
        return any(_telling(place) - self._known for place in _DIRECTIONS.findall(claim))

    def _new(self, claim: str) -> set[str]:
        """Words from no source. The customer's own count only where they set the scene, not where they assert."""
        scene = set(content(" ".join(_SCENE.findall(claim)))) & self._asked
        return _telling(claim) - self._known - scene

    def _join(self, indexes: Iterable[int]) -> str:
        return " ".join(self._parts[at].rstrip(".") + "." for at in sorted(indexes))

    def _infer(self, claim: str) -> tuple[float, float]:
        """The best chance of entailment over a few premises, and the chance of contradiction by the closest."""
        cover = self._cover(claim)
        around = range(max(cover[0] - 1, 0), min(cover[0] + 2, len(self._parts)))
        entailed, against = 0.0, []
        for premise in dict.fromkeys(map(self._join, self._premises(claim, cover, around))):
            odds = np.exp(score_pairs([(premise, respelled(claim, premise))], ENTAILER)[0])
            odds /= odds.sum()
            entailed = max(entailed, float(odds[1]))
            against.append(float(odds[0]))
            if entailed >= ENTAILED:
                break
        return entailed, against[0]

    def _premises(self, claim: str, cover: list[int], around: range) -> list[Iterable[int]]:
        words = set(content(claim))
        second = sorted(range(len(self._parts)), key=lambda at: -len(words & self._words[at]))[:2]
        return [cover, cover[:1], around, *([at] for at in second)]


def _likeness(text: str, others: Sequence[str]) -> float:
    return float((embed(others) @ embed([text])[0]).max())


def _telling(text: str) -> set[str]:
    return {word for word in content(text) if word not in _LIGHT and not word.isdigit()}
