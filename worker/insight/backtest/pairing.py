"""One customer's mail as questions, each with the team's first real answer."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from basics.text import one_line
from mail.compose import case_of_reply
from mail.reading.quote_marks import FORWARD_SUBJECT
from mail.reading.robot_marks import CALLS_ITSELF_AUTOMATIC
from worker.insight.backtest.letters import Letter

_DAY = 86_400
_BURST = 2 * _DAY  # how long a subject alone joins a customer's mails
_ANSWERED_WITHIN = 30 * _DAY  # and how long it joins an answer to its question
_AT_ONCE = 300
_RECEIPT = re.compile(
    r"\b(received|got) your (e-?mail|message|request|enquiry|inquiry|ticket)"
    r"|\b(e-?mail|message|request|enquiry|inquiry|ticket)\b.{0,30}\b(has been|was) (received|created|opened|logged)"
    r"|\b(will|'ll) (get back|be in touch|respond|reply)\b"
)


@dataclass
class Question:
    letters: list[Letter]
    wrote_back: bool = False
    answer: Letter | None = None


@dataclass
class _Thread:
    questions: list[Question] = field(default_factory=list)
    waiting: Question | None = None  # the one that the customer's next mail joins
    answered: bool = False


def pair(history: list[Letter], text_of: Callable[[Letter], str]) -> list[Question]:
    conversations = _Conversations(text_of)
    for letter in _in_order(history):
        if letter.from_team:
            conversations.add_ours(letter)
        elif not letter.automated:
            conversations.add_theirs(letter)
    return conversations.questions


def _in_order(letters: list[Letter]) -> list[Letter]:
    """By date, but a reply after what it names, since a sender's clock may be wrong."""
    letters = sorted(letters, key=lambda letter: (letter.at, letter.from_team))
    first_with = {id_: letter.key for letter in reversed(letters) for id_ in letter.ids}
    times = {letter.key: letter.at for letter in letters}
    for letter in sorted(letters, key=lambda letter: len(letter.references)) * 3:
        parents = [first_with[id_] for id_ in letter.references if id_ in first_with and id_ not in letter.ids]
        times[letter.key] = max([letter.at, *(times[parent] + 0.001 for parent in parents)])
    return sorted(letters, key=lambda letter: times[letter.key])


class _Conversations:
    def __init__(self, text_of: Callable[[Letter], str]) -> None:
        self.questions: list[Question] = []
        self._text_of = text_of
        self._by_id: dict[str, _Thread] = {}
        self._by_topic: dict[str, _Thread] = {}

    def add_theirs(self, letter: Letter) -> None:
        # A subject never leads into an answered thread, because it does not for the daemon.
        thread = self._named_by(letter) or self._waiting_with_subject(letter, _BURST) or _Thread()
        if not thread.waiting:
            thread.waiting = Question([], wrote_back=thread.answered)
            thread.questions.append(thread.waiting)
            self.questions.append(thread.waiting)
        thread.waiting.letters.append(letter)
        thread.waiting.wrote_back |= any(map(case_of_reply, letter.references))
        self._by_topic[letter.topic] = thread
        self._remember(letter, thread)

    def add_ours(self, letter: Letter) -> None:
        thread = self._named_by(letter)
        if not thread and not FORWARD_SUBJECT.match(letter.subject):
            thread = self._waiting_with_subject(letter, _ANSWERED_WITHIN)
        thread = thread or _Thread()
        self._remember(letter, thread)
        question = thread.questions[-1] if thread.questions else None
        real = not letter.automated and not (question and self._only_acknowledges(letter, question))
        if real and question and not question.answer:
            question.answer = letter
        if real or letter.by_triage:
            thread.waiting, thread.answered = None, True

    def _named_by(self, letter: Letter) -> _Thread | None:
        return next((self._by_id[id_] for id_ in reversed(letter.references) if id_ in self._by_id), None)

    def _waiting_with_subject(self, letter: Letter, seconds: float) -> _Thread | None:
        thread = self._by_topic.get(letter.topic)
        # Mails with no subject need not be about one thing, though an answer to one has none either.
        if thread and thread.waiting and (letter.topic or letter.from_team):
            return thread if letter.at - thread.waiting.letters[-1].at <= seconds else None
        return None

    def _remember(self, letter: Letter, thread: _Thread) -> None:
        # The root too, which joins a thread whose first mail the archive lacks.
        self._by_id |= dict.fromkeys([*letter.ids, *letter.references[:1]], thread)

    def _only_acknowledges(self, letter: Letter, question: Question) -> bool:
        """Many responders set no header. Theirs is a short receipt that comes at once."""
        if question.answer:
            return False
        if letter.by_triage or all(letter.at - asked.at > _AT_ONCE for asked in question.letters):
            return False
        text = one_line(self._text_of(letter)).lower().replace("’", "'")
        return bool(CALLS_ITSELF_AUTOMATIC.search(text) or (len(text) < 600 and _RECEIPT.search(text)))
