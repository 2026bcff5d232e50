"""The look into a mailbox just before a reply goes out: has someone answered the mail, or put it away?"""

from collections.abc import Callable
from contextlib import ExitStack
from typing import TypeVar

from cases.errors import TimedOut, Transient, caused_by
from cases.holds import Hold
from cases.model import Case, Mail
from cases.storage.cursor import load_cursor
from cases.storage.store import CaseStore
from mail.transport.imap_session import InboxError, Throttled
from mail.transport.inbox import Inbox, open_inbox
from worker.intake.marks import dealt_with_since, flagged_copy
from worker.intake.positions import cursor_name
from worker.intake.sent_folder import SentFolder
from worker.intake.throttling import note_throttling, require_no_throttling
from worker.intake.unread import has_unread_sequel
from worker.setup.mail_login import located
from worker.setup.settings import Settings

T = TypeVar("T")

_UNREAD_SECONDS = 10


class LastLook:
    def __init__(self, store: CaseStore, settings: Settings) -> None:
        self._redis, self._settings, self._sent_folder = store.redis, settings, SentFolder(store, settings)
        self._ours, self._cursor_name = settings.ours, cursor_name(located(settings, "imap"))
        self._connection = ExitStack()
        self._inbox: Inbox | None = None  # kept open, since a login for each reply would be slow and throttled

    def in_sent(self, case: Case) -> bool:
        """What it finds is written to the case. False if there was nothing that could concern it."""
        what = "in Sent for a colleague's answer"
        return self._look(what, lambda inbox: self._sent_folder.look_again(inbox, case))

    def at(self, mail: Mail) -> str:
        """How someone has dealt with it. Empty if nobody has. Raises while mail that may tell is still unread."""
        cursor = load_cursor(self._redis, self._cursor_name, self._settings.mailbox_name)

        def look(inbox: Inbox) -> str:
            if not (how := dealt_with_since(inbox, mail)) and has_unread_sequel(inbox, cursor, mail, self._ours):
                # A failure, not a postponement: should the poller stay down, the case must reach a person.
                waiting = TimedOut(Hold.SEND_FAILED, "The inbox has later mail on this case, which is not read yet.")
                waiting.worth_a_try_in = _UNREAD_SECONDS
                raise waiting
            return how

        return self._look("whether the mail is still in the inbox", look)

    def at_copy(self, mail: Mail) -> str:
        return self._look("at the mail's copy", lambda inbox: flagged_copy(inbox, mail))

    def _look(self, what: str, look: Callable[[Inbox], T]) -> T:
        try:
            require_no_throttling(self._redis, self._settings)
            return self._connected(look)
        except InboxError as error:
            self._inbox = None
            self._connection.close()
            must_wait = caused_by(error, TimeoutError)
            if isinstance(error, Throttled):
                note_throttling(self._redis, self._settings, error)
                must_wait = True
            where = f" (mailbox {self._settings.mailbox_name})" if self._settings.mailboxes else ""
            kind = TimedOut if must_wait else Transient
            raise kind(Hold.SEND_FAILED, f"Could not look {what}{where}. {error}") from error

    def _connected(self, look: Callable[[Inbox], T]) -> T:
        if self._inbox:
            try:
                return look(self._inbox)
            except Throttled:
                raise
            except InboxError:  # the server may have closed a connection that sat idle
                self._connection.close()
        self._inbox = self._connection.enter_context(open_inbox(self._settings.imap))
        return look(self._inbox)
