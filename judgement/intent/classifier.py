"""Turns the model's probabilities into a judgement, and says whether it is sure enough to act on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from redis import Redis

from basics.sentences import sentences, tidy
from cases.errors import NeedsPerson
from cases.model import Intent, Urgency
from cases.storage.examples import MAX_BODY, Example, Examples, text_key
from judgement.holds.foreign import written_in
from judgement.holds.pieces import word_count
from judgement.intent.corrections import current_corrections
from judgement.intent.features import gist
from judgement.intent.foreign import ForeignModel, current_foreign_model, shipped_foreign_model
from judgement.intent.likeness import makes_same_point
from judgement.intent.model import INTENTS, URGENCIES, Model
from judgement.intent.model_cache import current_model, shipped_model
from judgement.intent.shipped import shipped_examples

# A question is answered only if the docs bear it out. A bug or a wish is acknowledged on this judgement alone.
_SURE_FROM: dict[Intent, float] = {"question": 0.35, "bug": 0.5, "feature": 0.5, "billing": 0.5, "complex": 0.5}
_UNCLEAR_FROM = 0.2
_PRESSING_FROM = 0.35  # the probability of high and critical together
_FOREIGN_PRESSING_FROM, _FOREIGN_UNCLEAR_FROM = 0.45, 0.3
_MOST_SENTENCES = 30
_SENTENCE_WORDS = 4  # fewer make no point of their own


@dataclass(frozen=True)
class Judgement:
    intent: Intent
    urgency: Urgency
    confidence: float
    urgency_confidence: float
    sure: bool
    probabilities: dict[Intent, float]
    taught: bool = False


def judge_with(model: Model | ForeignModel, subject: str, body: str, taught: Example | None = None) -> Judgement:
    """`taught` is a person's label for this text or a rewording of it, which outranks the model."""
    text = gist(subject, body)
    by_intent, by_urgency, unclear = model.apply(text)
    intents = dict(zip(INTENTS, map(float, by_intent), strict=True))
    urgencies = dict(zip(URGENCIES, map(float, by_urgency), strict=True))
    if taught:
        intents = {intent: float(intent == taught.intent) for intent in INTENTS}
    if taught and taught.urgency:
        urgencies = {urgency: float(urgency == taught.urgency) for urgency in URGENCIES}
    intent = max(intents, key=intents.__getitem__)
    pressing_from = _PRESSING_FROM if isinstance(model, Model) else _FOREIGN_PRESSING_FROM
    pressing = urgencies["high"] + urgencies["critical"] >= pressing_from
    urgency = max(URGENCIES[2:] if pressing else URGENCIES[:2], key=urgencies.__getitem__)
    clear = unclear < (_UNCLEAR_FROM if isinstance(model, Model) else _FOREIGN_UNCLEAR_FROM) and any(
        map(str.isalpha, text)
    )
    sure = bool(taught) or (clear and intents[intent] >= _SURE_FROM[intent])
    return Judgement(intent, urgency, intents[intent], urgencies[urgency], sure, intents, bool(taught))


def presses_beyond(subject: str, body: str, calm: Sequence[str]) -> bool:
    """Whether the mail may be urgent for a reason that these texts, which a person found not urgent, do not give."""
    known = [*calm, *(sentence for text in calm for sentence in _sentences(text)[:_MOST_SENTENCES])]
    added = [sentence for sentence in _sentences(f"{subject}\n{body[:MAX_BODY]}") if sentence not in known]
    if len(body) > MAX_BODY or len(added) > _MOST_SENTENCES:
        return True
    is_foreign = bool(written_in(subject, body))
    model = shipped_foreign_model() if is_foreign else shipped_model()
    pressing = (each for each in added if judge_with(model, "", each).urgency in URGENCIES[2:])
    return not all(makes_same_point(sentence, known, foreign=is_foreign) for sentence in pressing)


def _sentences(text: str) -> list[str]:
    parts = (" ".join(each.split()) for part in tidy(text).split("\n", 1) for each in sentences(part))
    return [sentence for sentence in parts if word_count(sentence) >= _SENTENCE_WORDS]


def _carried_over(like: Example | None, subject: str, body: str) -> Example | None:
    if like and like.urgency in URGENCIES[:2] and presses_beyond(subject, body, [gist(like.subject, like.body)]):
        return replace(like, urgency=None)
    return like


class Classifier:
    def __init__(self, redis: Redis | None) -> None:
        """Without Redis it knows only the shipped examples. Making one is free: a process shares its model."""
        self.redis = redis

    def judge(self, subject: str, body: str) -> Judgement:
        if written_in(subject, body):
            return self._judge_foreign(subject, body)
        if self.redis is None or not (version := Examples(self.redis).version()):
            return judge_with(shipped_model(), subject, body)
        model = current_model(self.redis)
        if same := self._learned(text_key(subject, body)):
            return judge_with(model, subject, body, same)
        like = current_corrections(self.redis, version, model).reworded_in(gist(subject, body))
        return judge_with(model, subject, body, _carried_over(like, subject, body))

    def _judge_foreign(self, subject: str, body: str) -> Judgement:
        try:
            model = current_foreign_model(self.redis)
            same = self._learned(text_key(subject, body))
            taught = same or _carried_over(model.reworded_in(gist(subject, body)), subject, body)
            return judge_with(model, subject, body, taught)
        except NeedsPerson:  # there is no encoder, which the holds report
            return Judgement("question", "medium", 0, 0, False, dict.fromkeys(INTENTS, 1 / len(INTENTS)))

    def nearest(self, subject: str, body: str, count: int) -> list[Example]:
        """The closest first."""
        keys = current_model(self.redis).nearest(gist(subject, body), count)
        return [example for key in keys if (example := self._learned(key) or shipped_examples().get(key))]

    def prepare(self) -> None:
        """Load or train the model now, rather than at the first mail."""
        current_model(self.redis, may_lag=False)

    def _learned(self, key: str) -> Example | None:
        return None if self.redis is None else Examples(self.redis).get(key)
