"""What people have done to a mail in the mailbox."""

from cases.holds import Hold
from cases.model import Mail
from mail.transport.inbox import Fetched, Inbox

_JUNK, _NOT_JUNK = {"$junk", "junk"}, {"$notjunk", "notjunk", "nonjunk"}


def dealt_with(found: Fetched) -> str:
    """How, as its flags tell. Empty if nobody has."""
    if "\\deleted" in found.flags:
        return "It is marked as deleted."
    if found.flags & _JUNK and not found.flags & _NOT_JUNK:
        return "It is marked as junk."
    return "It is marked as answered." if "\\answered" in found.flags else ""


def note_marks(mail: Mail, found: Fetched, inbox: Inbox) -> None:
    if how := dealt_with(found):
        mail.holds[Hold.DEALT_WITH.value] = how
    # Moving a mail out of Junk changes nothing in it, so the server's verdict stays in its headers.
    elif mail.kind == "spam" and (found.flags & _NOT_JUNK or inbox.has_junk_folder()):
        mail.kind, mail.automated_because = "human", ""
        why = "The mail server flagged it as spam, but it lies in the inbox, so someone may have moved it there."
        mail.holds[Hold.NO_AUTO_REPLY.value] = why


def dealt_with_since(inbox: Inbox, mail: Mail) -> str:
    """The same for a stored mail, which may also have left its folder."""
    assert mail.uid is not None
    same_uids = (inbox.select(), inbox.folder.lower()) == (mail.uidvalidity, mail.folder.lower())
    found = _with_id(inbox, [mail.uid] if same_uids else [], mail)
    if not found and mail.message_id:  # the folder may have been renumbered, or the mail moved out and back
        found = _with_id(inbox, inbox.uids_with_id(mail.message_id)[-20:], mail)
    if not found:
        return f"It is no longer in {inbox.folder}." if same_uids or mail.message_id else ""
    return next(filter(None, map(dealt_with, found)), "")


def flagged_copy(inbox: Inbox, mail: Mail) -> str:
    """The same for its copy in another mailbox, which need never have come."""
    inbox.select()
    copies = _with_id(inbox, inbox.uids_with_id(mail.message_id)[-20:], mail) if mail.message_id else []
    return next(filter(None, map(dealt_with, copies)), "")


def _with_id(inbox: Inbox, uids: list[int], mail: Mail) -> list[Fetched]:
    return [found for found in inbox.headers(uids, ("Message-ID",)) if found.is_of(mail)]
