"""What a reviewer can do with saved answers, from the command or the page."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from backends.knowledge import KnowledgeBase
from basics.courtesies import without_greeting, without_signature
from basics.text import clean, one_line
from cases.errors import Refused, SettingsError
from cases.events import Happened
from cases.model import SYSTEM, Case, now
from cases.storage.answers import SavedAnswer, SavedAnswers
from cases.storage.store import CaseStore
from judgement.answering.framing import without_translated_frame
from judgement.learned.teaching import lesson_id
from judgement.proposals.proposing import Proposal, Proposals, title_for
from judgement.proposals.reusing import PLACEHOLDER, as_question, marked, unframed
from judgement.said import what_was_said
from worker.setup.settings import Settings

MAX_TITLE, MAX_TEXT, MAX_QUESTION, MAX_QUESTIONS = 120, 4000, 300, 20


@dataclass(frozen=True)
class Wording:
    """An answer as a person gives it, or as it is put before them."""

    title: str = ""
    text: str = ""
    questions: Sequence[str] = ()
    askers: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, answer: SavedAnswer | Proposal) -> "Wording":
        return cls(answer.title, answer.text, answer.questions, answer.askers)

    def changed(self, changes: "Changes") -> "Wording":
        """A title that we made from the text follows it, or it would keep what a person has just taken out."""
        new = replace(self, **changes)
        return replace(new, title="") if new.title == title_for(self.text) else new


Changes = dict[str, Any]  # some of a wording's title, text and questions


class AnswerDesk:
    def __init__(self, store: CaseStore, settings: Settings) -> None:
        """For the mailbox of these settings, and those that share its articles."""
        self.answers = SavedAnswers(store.redis, settings.sharing_articles)
        self._store, self._voice, self._mailbox = store, settings.voice, settings.mailbox_name
        articles = KnowledgeBase(settings.articles_folder, settings.home / "index", url=settings.docs_url)
        self._proposals = Proposals(store.redis, articles, settings.voice, settings.sharing_articles)

    def add(self, changes: Changes, by: str) -> SavedAnswer:
        self.answers.add(answer := self._checked(Wording(**changes), by))
        return answer

    def edit(self, id_: str, changes: Changes, by: str, revision: int | None = None) -> SavedAnswer:
        def change(answer: SavedAnswer) -> None:
            if revision not in (None, answer.revision):
                raise Refused(f"{answer.by} changed this answer since you opened it. Open it again.")
            new = self._checked(Wording.of(answer).changed(changes), by, answer.id)
            for name in ("title", "text", "questions", "askers", "by", "at"):
                setattr(answer, name, getattr(new, name))

        return self.answers.update(id_, change)

    def set_retired(self, id_: str, retired: bool, by: str) -> SavedAnswer:
        def change(answer: SavedAnswer) -> None:
            if not retired:
                self._checked(Wording.of(answer), by, answer.id)
            answer.retired, answer.by, answer.at = retired, by, now()

        return self.answers.update(id_, change)

    def proposals(self) -> list[Proposal]:
        return self._proposals.waiting()

    def proposal(self, id_: str) -> Proposal:
        if found := next((proposal for proposal in self.proposals() if proposal.id == id_.strip().lower()), None):
            return found
        raise Refused(
            f"No proposal has the id {id_[:40]}. It may have been settled, or reworded by newer replies. "
            "Read the proposals again."
        )

    def approve(self, id_: str, changes: Changes, by: str) -> SavedAnswer:
        proposal = self.proposal(id_)
        answer = self._checked(Wording.of(proposal).changed(changes), by)
        self.answers.add(answer, (proposal.id, proposal.words))
        return answer

    def dismiss(self, id_: str) -> Proposal:
        proposal = self.proposal(id_)
        self.answers.settle(proposal.id, proposal.words)
        return proposal

    def from_case(self, case: Case) -> Wording:
        """Its last reply by a person, also one that a worker has yet to send."""
        written = [(reply.text, reply.answers) for reply in case.replies if reply.by != SYSTEM]
        if case.decision and case.decision.action in ("reply", "approve"):
            written.append((case.decision.text, case.mail.key))
        if not written:
            problem = f"No person has replied to case {case.id}. Reply first"
            raise Refused(f"{problem}, or use `triage answers add`.").on_a_page(f"{problem}.")
        reply, key = written[-1]
        mail = next((mail for mail in case.mails if mail.key == key), case.mail)
        names, said = [mail.sender_name], what_was_said(mail.subject, mail.text)
        reply = unframed(without_translated_frame(reply, self._voice), self._voice.signature)
        text, question = marked(reply, names), as_question(said.subject, said.text, names)
        askers = {question: lesson_id(mail.customer.lower())} if question else {}
        return Wording(title_for(text), text, list(askers), askers)

    def save_reply(self, case: Case, changes: Changes, by: str) -> SavedAnswer:
        self.answers.add(answer := self._checked(self.from_case(case).changed(changes), by))
        self._store.update(case.id, lambda case: case.log(Happened.SAVED_ANSWER, answer.name, by))
        return answer

    def _checked(self, wording: Wording, by: str, id_: str = "") -> SavedAnswer:
        text = self._without_frame(clean(wording.text).strip())
        if not any(map(str.isalnum, text)):
            raise SettingsError("The answer has no text. Write what the customer should read, without the greeting.")
        title = one_line(wording.title) or title_for(text)
        questions = list(dict.fromkeys(filter(None, map(one_line, wording.questions))))
        limits = [("The title", title, MAX_TITLE), ("The text", text, MAX_TEXT)]
        for what, value, limit in limits + [("A question", question, MAX_QUESTION) for question in questions]:
            if len(value) > limit:
                raise SettingsError(f"{what} has {len(value):,} characters. Shorten it to {limit:,}.")
        if len(questions) > MAX_QUESTIONS:
            raise SettingsError(f"There are {len(questions)} questions. Keep the {MAX_QUESTIONS} most different.")
        if marks := list(dict.fromkeys(found[0] for found in PLACEHOLDER.finditer(text))):
            raise Refused(
                f"The text still holds {', '.join(marks[:10])}. "
                "Replace each with words that are true for every customer, or take it out."
            )
        if same := next((other for other in self.answers.listed() if other.text == text and other.id != id_), None):
            raise Refused(f"Saved answer {same.id} has this text already. Add the questions to that one.")
        # A customer's question that was reworded may still be theirs, so it stays tied to them.
        dropped = [asker for question, asker in wording.askers.items() if question not in questions]
        reworded = zip((question for question in questions if question not in wording.askers), dropped, strict=False)
        askers = {question: asker for question, asker in wording.askers.items() if question in questions}
        askers |= reworded
        return SavedAnswer(title=title, text=text, questions=questions, askers=askers, mailbox=self._mailbox, by=by)

    def _without_frame(self, text: str) -> str:
        """Every draft gets ours, which would double them."""
        text = without_translated_frame(text, self._voice)
        first, _, rest = text.partition("\n")
        text = text if without_greeting(first) else rest
        return without_signature(text.removesuffix(f"\n{self._voice.signature.strip()}").strip()).strip()
