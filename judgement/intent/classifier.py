"""Turns the model's probabilities into a judgement, and says whether it is sure enough to act on."""

from dataclasses import dataclass

from redis import Redis

from cases.model import Intent, Urgency
from cases.storage.examples import Example, Examples, text_key
from judgement.intent.features import gist
from judgement.intent.model import INTENTS, URGENCIES, Model
from judgement.intent.model_cache import current_model
from judgement.intent.shipped import shipped_examples

# A question is answered only if the docs bear it out. A bug or a wish is acknowledged on this judgement alone.
_SURE_FROM: dict[Intent, float] = {"question": 0.35, "bug": 0.5, "feature": 0.5, "billing": 0.5, "complex": 0.5}
_UNCLEAR_FROM = 0.2
_PRESSING_FROM = 0.35  # the probability of high and critical together


@dataclass(frozen=True)
class Judgement:
    intent: Intent
    urgency: Urgency
    confidence: float
    urgency_confidence: float
    sure: bool
    probabilities: dict[Intent, float]


def judge_with(model: Model, subject: str, body: str, taught: Example | None = None) -> Judgement:
    """`taught` is a person's label for this very text, which outranks the model."""
    text = gist(subject, body)
    by_intent, by_urgency, unclear = model.apply(text)
    intents = dict(zip(INTENTS, map(float, by_intent), strict=True))
    urgencies = dict(zip(URGENCIES, map(float, by_urgency), strict=True))
    if taught:
        intents = {intent: float(intent == taught.intent) for intent in INTENTS}
    if taught and taught.urgency:
        urgencies = {urgency: float(urgency == taught.urgency) for urgency in URGENCIES}
    intent = max(intents, key=intents.__getitem__)
    pressing = urgencies["high"] + urgencies["critical"] >= _PRESSING_FROM
    urgency = max(URGENCIES[2:] if pressing else URGENCIES[:2], key=urgencies.__getitem__)
    clear = unclear < _UNCLEAR_FROM and any(map(str.isalpha, text))
    sure = bool(taught) or (clear and intents[intent] >= _SURE_FROM[intent])
    return Judgement(intent, urgency, intents[intent], urgencies[urgency], sure, intents)


class Classifier:
    def __init__(self, redis: Redis | None) -> None:
        """Without Redis it knows only the shipped examples. Making one is free: a process shares its model."""
        self._redis = redis

    def judge(self, subject: str, body: str) -> Judgement:
        return judge_with(current_model(self._redis), subject, body, self._learned(text_key(subject, body)))

    def nearest(self, subject: str, body: str, count: int) -> list[Example]:
        """The closest first."""
        keys = current_model(self._redis).nearest(gist(subject, body), count)
        return [example for key in keys if (example := self._learned(key) or shipped_examples().get(key))]

    def prepare(self) -> None:
        """Load or train the model now, rather than at the first mail."""
        current_model(self._redis, may_lag=False)

    def _learned(self, key: str) -> Example | None:
        return None if self._redis is None else Examples(self._redis).get(key)
