"""Has the model do its work on the demo's first question, with the prompts and checks that real mail gets."""

import time
from dataclasses import dataclass

from backends.language_model import Answer, Messages, Model
from basics.text import clean, one_line
from cases.errors import NeedsPerson, TriageError
from cases.holds import Hold
from cases.model import Source
from desk.model_server import other_models
from embedded import sample
from judgement.answering import prompts, wording
from judgement.answering.opening import safe_opening
from judgement.answering.profiles import PROFILES, Profile
from judgement.draft_check import FAULTS, check_draft
from judgement.holds.rules import Message
from worker.setup.models import model_client
from worker.setup.settings import Settings

_MAIL = Message("Exporting bookings", "How do I export my bookings to a spreadsheet?")
_MAIL_TEXT = f"{_MAIL.subject}\n{_MAIL.text}"


@dataclass(frozen=True)
class Trial:
    detail: str
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class _Work:
    text: str
    fault: str


class _TimedModel:
    def __init__(self, model: Model) -> None:
        self._model = model
        self.seconds: list[float] = []

    def ask(self, messages: Messages, shape: type[Answer], max_tokens: int) -> Answer:
        started = time.monotonic()
        try:
            return self._model.ask(messages, shape, max_tokens)
        finally:
            self.seconds.append(time.monotonic() - started)


def try_model(settings: Settings) -> Trial:
    """Raises if nothing that the model writes could be used."""
    model, profile = _TimedModel(model_client(settings)), PROFILES[settings.model_profile]
    voice = wording.Voice("", "", "", "", tone=settings.tone, guidance=settings.guidance)
    heading, text, _ = (sample.DOCS / "export-bookings.md").read_text(encoding="utf-8").split("\n\n")
    article = Source(article="", title=heading.removeprefix("# "), text=text)
    try:
        draft = _draft(model, profile, article, voice)
        drafting = sum(model.seconds)
        opening = None if profile.writes_replies else _opening(model, article, voice)
    except NeedsPerson as error:
        raise TriageError(f"{error}{other_models(settings)}") from None
    if draft.fault and (not opening or opening.fault):
        raise TriageError(
            f'{settings.model} cannot do the job. Asked "{_MAIL.text}", it {_failed(draft)} '
            f"That took {drafting:.1f} s. Choose another with TRIAGE_MODEL."
        )
    warnings = []
    if draft.fault:
        warnings.append(f"Expect little of a redraft to a note. For a whole reply it {_failed(draft)}")
    if opening and opening.fault:
        warnings.append(f"Quotations may go without a first sentence. For one it {_failed(opening)}")
    if max(model.seconds) > settings.model_timeout / 2:
        warnings.append(f"Real mail is longer, and TRIAGE_MODEL_TIMEOUT is {settings.model_timeout:g} s. Raise it.")
    times = f"drafted a sample reply in {drafting:.1f} s"
    if opening:
        times += f", and a quotation's first sentence in {model.seconds[-1]:.1f} s"
    passed = opening if opening and draft.fault else draft
    detail = f'{settings.model}, on {settings.model_server}, {times}. This passed the check: "{_short(passed.text)}"'
    return Trial(detail, tuple(warnings))


def _draft(model: Model, profile: Profile, article: Source, voice: wording.Voice) -> _Work:
    """As for a customer, a draft with faults goes back once."""
    faults: dict[str, str] = {}
    for _ in range(2):
        prompt = prompts.draft_prompt(
            _MAIL, [article], voice, language="en", note="", faults=faults, at_length=profile.writes_replies
        )
        try:
            reply = model.ask(prompt, profile.reply, profile.reply_tokens).reply
        except NeedsPerson as error:
            return _unusable(error)
        if len(reply) >= profile.reply_characters - 1:
            reply = wording.whole_sentences(reply)
        reply, known = wording.without_frame(clean(reply)), [f"{article.title}\n{article.text}", voice.guidance]
        if not (faults := check_draft(reply, mail=_MAIL_TEXT, sources=list(filter(None, known)))):
            break
    return _Work(reply, " ".join(FAULTS[name] for name in faults))


def _opening(model: Model, article: Source, voice: wording.Voice) -> _Work:
    prompt = prompts.opening_prompt(_MAIL, article.title, [article.text], voice)
    try:
        written = model.ask(prompt, prompts.Opening, prompts.OPENING_TOKENS).reply
    except NeedsPerson as error:
        return _unusable(error)
    kept = safe_opening(written, mail=_MAIL_TEXT, article=f"{article.title}\n{article.text}", told=voice.guidance)
    return _Work(kept or written, "" if kept else "It should only name the topic, in the article's words.")


def _unusable(error: NeedsPerson) -> _Work:
    if error.hold is not Hold.MODEL_NONSENSE:
        raise error
    return _Work("", str(error))


def _failed(work: _Work) -> str:
    return f'wrote "{_short(work.text)}". {work.fault}' if work.text else f"gave no usable answer. {work.fault}"


def _short(text: str) -> str:
    return one_line(text) if len(text) <= 120 else f"{one_line(text[:120])}..."
