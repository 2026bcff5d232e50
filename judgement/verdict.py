"""A mail's intent, urgency and holds. The graph and `triage eval intent` both judge with these functions."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import get_args

from backends.language_model import Model
from cases.holds import Hold, Trait, having
from cases.model import Intent, Urgency
from judgement.answering import prompts
from judgement.holds.finding import Sign, every_sign, strongest
from judgement.holds.foreign import written_in
from judgement.holds.rules import Holds, Message, OwnRules, holds_for_labels, holds_for_signs
from judgement.intent import Classifier
from judgement.intent.classifier import presses_beyond
from judgement.needless import not_excused, precedents_for
from judgement.requests.foreign import asks_several_things

_NEAREST_EXAMPLES = 4
_PLAIN_FROM = 0.9
_WEIGHTIEST_FIRST = ("billing", "complex", "bug", "question", "feature")


@dataclass(frozen=True)
class Verdict:
    intent: Intent
    urgency: Urgency
    confidence: float
    sure: bool
    holds: Holds
    doubt: str = ""  # the words that are a faint sign of something sensitive
    signs: tuple[Sign, ...] = ()  # what the holds and the doubt rest on
    taught: bool = False  # a person gave this intent to the same mail, or to one like it

    @property
    def final_holds(self) -> Holds:
        """Once nobody else will be asked, doubt is a hold too."""
        return self.holds | ({} if self.sure else unsure(self.intent, self.confidence)) | doubted(self.doubt)


def unsure(intent: Intent, confidence: float) -> Holds:
    return {Hold.UNSURE.value: f"Its best guess is {intent}, at {confidence:.0%}."}


def doubted(words: str) -> Holds:
    """A faint sign keeps a reply from going out unseen, but names no danger. Empty without words."""
    return {Hold.UNSURE.value: f'These words may be worth a look: "{words}"'} if words else {}


def judge(
    message: Message,
    classifier: Classifier,
    own: OwnRules,
    corrected: Intent | None = None,
    languages: Collection[str] = (),
) -> Verdict:
    """With no language model. Mail in other `languages` than these and English is held."""
    judgement = classifier.judge(message.subject, message.text)
    precedents = precedents_for(classifier.redis, message)
    found = not_excused(every_sign(message.subject, message.text, own.off, languages), precedents)
    signs = strongest(found)
    holds = holds_for_signs(signs, message, own)
    could_go_out = not holds and written_in(message.subject, message.text)
    if could_go_out and asks_several_things(message.text):
        holds[Hold.COMPLEX.value] = "It asks several things, and only English mail is answered point by point."
    intent, urgency = corrected or judgement.intent, judgement.urgency
    if urgency in ("low", "medium") and not judgement.taught and any(sign.pressing for sign in found):
        urgency = "high"
    calm = [precedent.text for precedent in precedents if precedent.hold == Hold.URGENT]
    if urgency in ("high", "critical") and calm and not presses_beyond(message.subject, message.text, calm):
        urgency = "medium"
    if urgency in ("low", "medium") and having(Trait.RAISES_URGENCY, holds):
        urgency = "high"
    sure = judgement.sure or corrected is not None
    by_labels = {name: why for name, why in holds_for_labels(intent, urgency).items() if name not in own.off}
    # Beside a hold that already keeps the words private, a faint sign would only be one more reason to read.
    private = having(Trait.CONFIDENTIAL, holds).keys() - {Hold.LANGUAGE}  # which says nothing of what is in it
    doubt = "" if private else next((sign.words for sign in signs if sign.faint), "")
    return Verdict(
        intent, urgency, judgement.confidence, sure, by_labels | holds, doubt, tuple(signs), judgement.taught
    )


def in_context(part: Verdict, whole: Verdict) -> Verdict:
    """A few words on their own can look off topic. Whether they are a support request shows in the whole mail."""
    return replace(part, sure=part.sure or (whole.sure and part.confidence >= _PLAIN_FROM))


def combined(whole: Verdict, parts: list[Verdict]) -> Verdict:
    """For a mail with several requests. Any one request's hold holds the mail."""
    holds = {name: detail for verdict in (*parts, whole) for name, detail in verdict.holds.items()}
    intent = whole.intent
    # The classifier calls a mail complex for mixing requests. If each is plain, the split has dealt with that.
    if holds == {Hold.COMPLEX: ""} and not whole.taught and all(part.sure and not part.holds for part in parts):
        holds = {}
    if intent not in holds:  # billing and complex are holds too, and keep their label
        intent = min((part.intent for part in parts), key=_WEIGHTIEST_FIRST.index)
    urgency = max((verdict.urgency for verdict in (*parts, whole)), key=get_args(Urgency).index)
    doubt = next((verdict.doubt for verdict in (whole, *parts) if verdict.doubt), "")
    signs = tuple(dict.fromkeys(sign for verdict in (whole, *parts) for sign in verdict.signs))
    return replace(whole, intent=intent, urgency=urgency, holds=holds, doubt=doubt, signs=signs)


def second_opinion(message: Message, classifier: Classifier, model: Model) -> Intent:
    examples = classifier.nearest(message.subject, message.text, _NEAREST_EXAMPLES)
    return model.ask(prompts.intent_prompt(message, examples), prompts.Labels, prompts.LABEL_TOKENS).intent


def with_opinion(verdict: Verdict, opinion: Intent) -> Verdict:
    """Doubt ends only if the model agrees with the classifier. It may add a hold, but never lift one."""
    if opinion == verdict.intent:
        return replace(verdict, sure=True)
    return replace(verdict, holds=verdict.holds | holds_for_labels(opinion, "low"))  # urgency is settled
