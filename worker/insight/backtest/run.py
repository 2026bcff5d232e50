"""A backtest's steps: list the archive, choose the questions, learn from the answers, and judge each question."""

from collections.abc import Iterable
from copy import copy
from datetime import date
from itertools import islice

from backends.bugs import RecordingBugs
from cases.errors import TriageError
from cases.holds import Hold
from cases.model import Case
from judgement.learned.teaching import lesson_from
from worker.dry_run import run_in_memory
from worker.insight.backtest.archives import Archive, Note
from worker.insight.backtest.hindsight import ExperienceThen
from worker.insight.backtest.letters import Letter
from worker.insight.backtest.outcome import Answer, Outcome, outcome_of, shortened
from worker.insight.backtest.pairing import Question
from worker.insight.backtest.past_mail import PastMail, date_of
from worker.setup.services import Services

_MOST_OLDER = 4000  # each takes time, and more of them add little


class Backtest(PastMail):
    def __init__(self, services: Services, archive: Archive, note: Note) -> None:
        super().__init__(services.settings.ours, archive, note, services.settings.zone)
        self._services = copy(services)
        self._services.settings = services.settings.model_copy(update={"mode": "auto"})
        self._experience = ExperienceThen()
        self._services.docs = copy(services.docs)
        self._services.docs.voters = self._experience
        self._team_articles: dict[str, list[str]] = {}  # by the key of a question's first letter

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

    def to_learn(self, chosen: list[Question]) -> list[Question]:
        """The answered ones among these, and among the mail before them."""
        judged = {question.letters[0].key for question in chosen}
        older = (one for one in self.questions(None) if one.answer and one.letters[0].key not in judged)
        questions = [question for question in chosen if question.answer] + list(islice(older, _MOST_OLDER))
        if next(older, None):
            self._note(f"Of the older answers, it learns from the newest {_MOST_OLDER:,}.")
        return questions

    def learn(self, questions: Iterable[Question]) -> None:
        """In memory. An answer counts only for the questions that came after it."""
        try:
            with self._services.docs.unchanging():
                for question in questions:
                    self._learn(question)
        except TriageError as error:
            self._note(f"Not all of the team's answers could be learned from. {error}")

    def _learn(self, question: Question) -> None:
        exchange, key = self.exchange(question), question.letters[0].key
        if question.answer and exchange and exchange.answer and (lesson := lesson_from(exchange, self._services.docs)):
            self._team_articles[key] = lesson.articles
            # Never before its own question, whatever a sender's clock says.
            answered_at = max(letter.at for letter in [*question.letters, question.answer])
            self._experience.add_at(answered_at, lesson.model_copy(update={"id": key}))

    def judge(self, question: Question) -> Outcome:
        case = Case(mails=self._mails(question))
        if question.wrote_back:
            case.hold(Hold.WROTE_BACK)
        answer = self._answer(question.answer) if question.answer else None
        first = question.letters[0]
        learned_from = self._experience.go_to(first.at)
        case = run_in_memory(self._services, case, RecordingBugs()).case
        return outcome_of(case, date_of(first), answer, self._team_articles.get(first.key, []), learned_from)

    def _answer(self, letter: Letter) -> Answer:
        mail = self._read(letter)
        text = mail.text or f"({mail.holds.get(Hold.UNREADABLE, 'It has no text.')})"
        return Answer(sender=mail.sender, date=date_of(letter), text=shortened(text))
