"""A backtest's three steps: list the archive, choose the questions, and judge each."""

from collections.abc import Iterator
from contextlib import ExitStack
from copy import copy
from dataclasses import replace
from datetime import UTC, date, datetime, time

from backends.bugs import RecordingBugs
from cases.errors import TriageError
from cases.holds import Hold
from cases.model import Case, Mail
from mail.reading.isolated import IsolatedParser
from worker.dry_run import run_in_memory
from worker.insight.backtest.archives import Archive, Note
from worker.insight.backtest.index import Index
from worker.insight.backtest.letters import Letter, read_letter, senders_in_sent
from worker.insight.backtest.outcome import Answer, Outcome, outcome_of, shortened
from worker.insight.backtest.pairing import Question, pair
from worker.setup.services import Services

_MAX_BURST = 20


class Backtest(ExitStack):
    def __init__(self, services: Services, archive: Archive, note: Note) -> None:
        super().__init__()
        self._services, self._archive, self._note = copy(services), archive, note
        self._services.settings = services.settings.model_copy(update={"mode": "auto"})
        self._ours = services.settings.ours
        if not self._ours.addresses:
            self._find_our_addresses()
        self._index, self._parser = Index(), IsolatedParser(self._ours)
        self.callback(self._index.close)
        self.callback(self._parser.close)

    def _find_our_addresses(self) -> None:
        if found := senders_in_sent(self._archive.entries()):
            self._ours = replace(self._ours, addresses=found)
            self._note(f"TRIAGE_ADDRESS is not set, so the senders in Sent count as the team: {', '.join(found[:5])}.")
        else:
            self._note(
                "TRIAGE_ADDRESS is not set and there is no Sent folder, so every mail counts as a customer's. "
                "Set it, or name the team's mail with --sent."
            )

    def scan(self) -> Iterator[None]:
        """Yields once a mail, for a progress bar."""
        for entry in self._archive.entries():
            self._index.add(read_letter(entry, self._ours))
            yield
        if self._ours.addresses and not self._index.count(from_team=True):
            self._note(
                f"No mail from {', '.join(self._ours.addresses)} and none in Sent was found, so there are no real "
                "answers to compare with. Check TRIAGE_ADDRESS and TRIAGE_ALIASES, or name an export with --sent."
            )

    def choose(self, since: date | None, limit: int) -> list[Question]:
        """Newest first. Mail whose headers call it automated costs no draft, so it does not use up the limit."""
        if since and (undated := self._index.undated()):
            self._note(f"Mails that --since left out for having no date: {undated:,}.")
        start = datetime.combine(since, time(), UTC).timestamp() if since else 0
        chosen: list[Question] = []
        paired: dict[str, Question] = {}  # by the key of each of its letters
        taken: set[str] = set()
        for letter in self._index.newest_received(start):
            if letter.people and not letter.automated and letter.key not in paired:
                questions = pair(self._index.history(letter.people[0]), lambda answer: self._read(answer).text)
                paired |= {part.key: question for question in questions for part in question.letters}
            question = paired.get(letter.key) or Question([letter])
            if question.letters[0].key in taken:
                continue
            if not letter.automated:
                if len(taken) == limit:
                    self._note(f"This covers the newest {limit:,} only. There are older questions: raise --limit.")
                    break
                taken.add(question.letters[0].key)
            chosen.append(question)
        return chosen

    def judge(self, question: Question) -> Outcome:
        mails = [self._read(letter) for letter in question.letters[:1] + question.letters[1:][-_MAX_BURST:]]
        # Some robots show only in their words. One at the end must not hide the customer's mail before it.
        case = Case(mails=[mail for mail in mails if not mail.automated_because] or mails[-1:])
        if question.wrote_back:
            case.hold(Hold.WROTE_BACK)
        answer = self._answer(question.answer) if question.answer else None
        return outcome_of(run_in_memory(self._services, case, RecordingBugs()).case, _date(question.letters[0]), answer)

    def _answer(self, letter: Letter) -> Answer:
        mail = self._read(letter)
        text = mail.text or f"({mail.holds.get(Hold.UNREADABLE, 'It has no text.')})"
        return Answer(sender=mail.sender, date=_date(letter), text=shortened(text))

    def _read(self, letter: Letter) -> Mail:
        try:
            return self._parser.parse(self._archive.read(letter.place))
        except TriageError as error:
            person = "" if letter.from_team else next(iter(letter.people), "")
            return Mail(
                key=letter.key,
                sender=person,
                customer=person,
                reply_to=person,
                subject=letter.subject,
                message_id=next(iter(letter.ids), ""),
                automated_because="Its headers say that a program wrote it." if letter.automated else "",
                holds={Hold.UNREADABLE.value: str(error)},
            )


def _date(letter: Letter) -> datetime | None:
    return datetime.fromtimestamp(letter.at, UTC) if letter.at else None
