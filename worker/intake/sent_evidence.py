"""What a mail in Sent means for a case: our reply is out, the store forgot one, or a colleague has answered."""

from contextlib import suppress
from functools import partial

from cases.conversation import COLLEAGUE, add_colleagues_reply, confirm_sent, links, subject_reference, topic_link
from cases.errors import Refused
from cases.found_replies import REVIEWER, add_found_reply, note_other_id
from cases.holds import Hold
from cases.model import CLOSED, SYSTEM, Case, Reply
from cases.storage.store import CaseStore
from mail.compose import case_of_reply, keeps_open
from mail.reading.addressing import Ours
from mail.reading.notices import untagged
from mail.reading.parse import parse_mail, topic_of
from mail.transport.inbox import Inbox
from worker.intake.sent_mail import SentMail


class SentEvidence:
    """The mail's folder must be the selected one."""

    def __init__(self, store: CaseStore, ours: Ours, mailbox: str) -> None:
        self._store, self._ours, self._mailbox = store, ours, mailbox

    def take_note(self, inbox: Inbox, sent: SentMail) -> bool:
        """For whichever cases it concerns. False if there are none."""
        if home := self._home_of(sent):
            self._confirm(home.id, sent.message_id, sent)
            return True
        cases = self._store.linked(sent.links) if sent.ours or not sent.automatic else []
        if not cases and not sent.ours and not sent.automatic:
            cases = self._open_on_its_subject(sent)
        for case in cases:
            self._add(inbox, case, sent)
        return bool(cases)

    def weigh(self, inbox: Inbox, case: Case, sent: SentMail) -> None:
        """For a case whose reply is about to go out."""
        if sent.ours:
            if any(reply.message_id == sent.message_id and reply.answers for reply in case.replies):
                return
            if not links(case).isdisjoint(sent.links):
                if not self._home_of(sent):
                    self._add(inbox, case, sent)
            elif self._may_answer(case, sent) and not self._home_of(sent) and not self._store.linked(sent.links):
                # It may answer this mail together with a later one, which is not stored yet.
                self._hold(case, "Sent holds a reply of ours to this customer on this subject, which no case has.")
        elif sent.automatic:
            return
        elif sent.message_id in case.mails[0].references:
            self._hold(case, "It answers a colleague's mail.")
        elif not links(case).isdisjoint(sent.links):
            self._add(inbox, case, sent)
        self._note_untied(case, sent)

    def _note_untied(self, case: Case, sent: SentMail) -> None:
        """No header ties it to the case, but clients drop those, and colleagues write afresh."""
        if case.holds or case.decision or case.mail.reply_to not in sent.recipients:
            return

        def hold(detail: str, case: Case) -> None:
            if not case.holds and case.status not in CLOSED:  # a surer finding stands
                case.hold(Hold.WROTE_BACK, detail)

        if sent.at <= case.mails[0].came_at and case.mails[0].replying:
            self._store.update(case.id, partial(hold, "It is a reply, and Sent holds an earlier mail to its sender."))
        elif sent.at >= case.mails[0].came_at and not sent.ours and not self._store.linked(sent.links):
            self._store.update(case.id, partial(hold, "A colleague has since written to the customer."))

    def _open_on_its_subject(self, sent: SentMail) -> list[Case]:
        topic = topic_of(sent.subject)
        named = [topic_link(to, to, self._mailbox, topic) for to in sent.recipients[:50] if topic]
        return [case for case in self._store.linked(named) if case.status not in CLOSED]

    def _home_of(self, sent: SentMail) -> Case | None:
        """The case that its id names, if that still knows of it."""
        case = self._store.peek(case_id) if (case_id := case_of_reply(sent.message_id)) else None
        return case if case and any(r.message_id == sent.message_id and r.answers for r in case.replies) else None

    @staticmethod
    def _may_answer(case: Case, sent: SentMail) -> bool:
        same_subject = subject_reference(untagged(case.mail.subject)) == subject_reference(sent.subject)
        same_subject |= not case.mail.subject.strip()  # our reply then has one of its own
        return same_subject and case.mail.reply_to in sent.recipients and sent.at >= case.mail.came_at

    def _hold(self, case: Case, detail: str) -> None:
        self._store.update(case.id, partial(Case.hold, hold=Hold.WROTE_BACK, detail=detail))

    def _confirm(self, case_id: str, message_id: str, sent: SentMail) -> None:
        def change(case: Case) -> None:
            note_other_id(case, message_id, sent.filed_as)
            confirm_sent(case, message_id)

        with suppress(Refused):  # removed this moment
            self._store.update(case_id, change)

    def _add(self, inbox: Inbox, case: Case, sent: SentMail) -> None:
        known = next((r for r in case.replies if sent.message_id in (r.message_id, *r.known_as)), None)
        if known and (known.answers or not sent.ours):
            self._confirm(case.id, known.message_id, sent)
            return
        names_a_mail = any(mail.message_id in sent.references for mail in case.mails)
        if not names_a_mail and sent.at < case.mails[0].came_at:
            return  # the same thread or subject, but from before this case
        start = inbox.start_of(sent.fetched.uid)
        text = parse_mail(start, self._ours).text if start else ""
        if not sent.ours and case.receipt and case.receipt.text.split() == text.split():
            return  # a provider has left no other trace of what it is
        if ours := self._under_another_id(case, sent, text):
            self._confirm(case.id, ours.message_id, sent)
            return
        reply = Reply(answers="", message_id=sent.message_id, to=sent.recipients, text=text, by="", at=sent.at)
        reply.state = "sent"
        if sent.ours:
            reply.by = SYSTEM if sent.automatic else REVIEWER
            reply.final = not keeps_open(sent.message_id)
            reply.known_as = [sent.filed_as] if sent.filed_as not in ("", sent.message_id) else []
            self._store.update(case.id, partial(add_found_reply, found=reply, in_reply_to=sent.in_reply_to))
        else:
            reply.by = COLLEAGUE if self._ours.owns(sent.sender) or not sent.sender else sent.sender
            reply.references = sent.references[-30:]
            self._store.update(case.id, partial(add_colleagues_reply, reply=reply))

    @staticmethod
    def _under_another_id(case: Case, sent: SentMail, text: str) -> Reply | None:
        """Our reply, if the provider has left no trace of its id: the same words in answer to the same mail."""
        if case_of_reply(sent.message_id):
            return None
        answered = {mail.key for mail in case.mails if mail.message_id == sent.in_reply_to}
        ours = (reply for reply in case.replies if case_of_reply(reply.message_id) and reply.answers in answered)
        return next((r for r in ours if r.text.split() == text.split() or (sent.ours and r.by == SYSTEM)), None)
