"""A backtest's three steps: list the archive, choose the questions, and judge each."""

from copy import copy
from datetime import date

from backends.bugs import RecordingBugs
from cases.holds import Hold
from cases.model import Case
from worker.dry_run import run_in_memory
from worker.insight.backtest.archives import Archive, Note
from worker.insight.backtest.letters import Letter
from worker.insight.backtest.outcome import Answer, Outcome, outcome_of, shortened
from worker.insight.backtest.pairing import Question
from worker.insight.backtest.past_mail import PastMail, date_of
from worker.setup.services import Services


class Backtest(PastMail):
    def __init__(self, services: Services, archive: Archive, note: Note) -> None:
        super().__init__(services.settings.ours, archive, note)
        self._services = copy(services)
        self._services.settings = services.settings.model_copy(update={"mode": "auto"})

    def choose(self, since: date | None, limit: int) -> list[Question]:
        """Newest first. Mail whose headers call it automated costs no draft, so it does not use up the limit."""
        chosen: list[Question] = []
        counted = 0
        for question in self.questions(since):
            counted += not question.letters[0].automated
            if counted > limit:
                self._note(f"This covers the newest {limit:,} only. There are older questions: raise --limit.")
                break
            chosen.append(question)
        return chosen

    def judge(self, question: Question) -> Outcome:
        case = Case(mails=self._mails(question))
        if question.wrote_back:
            case.hold(Hold.WROTE_BACK)
        answer = self._answer(question.answer) if question.answer else None
        return outcome_of(
            run_in_memory(self._services, case, RecordingBugs()).case, date_of(question.letters[0]), answer
        )

    def _answer(self, letter: Letter) -> Answer:
        mail = self._read(letter)
        text = mail.text or f"({mail.holds.get(Hold.UNREADABLE, 'It has no text.')})"
        return Answer(sender=mail.sender, date=date_of(letter), text=shortened(text))
