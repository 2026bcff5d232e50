"""An archive as questions, each with the team's answer. The backtest and `learn --mail` both read it so."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, date, datetime, time, tzinfo

from cases.errors import TriageError
from cases.holds import Hold
from cases.model import Mail, now
from judgement.learned.teaching import Exchange
from mail.reading.addressing import Ours
from mail.reading.isolated import IsolatedParser
from worker.insight.backtest.archives import Archive, Note
from worker.insight.backtest.index import Index
from worker.insight.backtest.letters import Letter, read_letter, senders_in_sent
from worker.insight.backtest.pairing import Question, pair

_MAX_BURST = 20


class PastMail(ExitStack):
    def __init__(self, ours: Ours, archive: Archive, note: Note, zone: tzinfo | None = None) -> None:
        super().__init__()
        self._ours, self._archive, self._note, self._zone = ours, archive, note, zone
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
                "answers. Check TRIAGE_ADDRESS and TRIAGE_ALIASES, or name an export with --sent."
            )

    def questions(self, since: date | None) -> Iterator[Question]:
        """Newest first. Mail whose headers call it automated is among them, each by itself."""
        if since and (undated := self._index.undated()):
            self._note(f"Mails that --since left out for having no date: {undated:,}.")
        start = datetime.combine(since, time(), self._zone).timestamp() if since else 0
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
                taken.add(question.letters[0].key)
            yield question

    def exchange(self, question: Question) -> Exchange | None:
        """None if it cannot be read. Its answer is empty if no person gave one, and its text if none asked."""
        at = date_of(question.letters[-1]) or now()
        if not question.answer:
            return Exchange("", "", "", at)
        mails, answer = self._mails(question), self._read(question.answer)
        if any(Hold.UNREADABLE in mail.holds and not mail.text for mail in (mails[0], answer)):
            return None
        if mails[0].automated_because:
            return Exchange("", "", answer.text, at)
        return Exchange(mails[0].subject, "\n\n".join(mail.text for mail in mails), answer.text, at, mails[0].customer)

    def _mails(self, question: Question) -> list[Mail]:
        mails = [self._read(letter) for letter in question.letters[:1] + question.letters[1:][-_MAX_BURST:]]
        # Some robots show only in their words. One at the end must not hide the customer's mail before it.
        return [mail for mail in mails if not mail.automated_because] or mails[-1:]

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


def date_of(letter: Letter) -> datetime | None:
    return datetime.fromtimestamp(letter.at, UTC) if letter.at else None
