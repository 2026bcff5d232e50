"""Mail that the poller has not come to yet, as after a restart or in a backlog, and that would change a case."""

from cases.conversation import is_colleagues
from cases.model import Mail
from cases.storage.cursor import Cursor
from mail.reading.addressing import Ours
from mail.reading.parse import parse_headers
from mail.transport.inbox import Inbox
from worker.intake.positions import counts_alike


def has_unread_sequel(inbox: Inbox, cursor: Cursor | None, mail: Mail, ours: Ours) -> bool:
    """In its thread, or from or to its customer on its subject. The mail's folder must be the selected one."""
    if not cursor or not counts_alike(inbox, cursor) or mail.uidvalidity != inbox.uidvalidity:
        return False
    read_up_to = max(cursor.backfilled_uid if cursor.backfill_since else cursor.uid, mail.uid or 0)
    if read_up_to + 1 >= inbox.uidnext:
        return False
    uids = inbox.uids_concerning(mail.customer, mail.message_id, after=read_up_to)
    return any(_follows(parse_headers(found.raw, ours), mail) for found in inbox.headers(uids))


def _follows(later: Mail, mail: Mail) -> bool:
    if later.automated_because and not is_colleagues(later):
        return False
    is_again = bool(mail.message_id) and later.message_id == mail.message_id
    same_subject = bool(mail.topic) and later.topic == mail.topic and mail.customer in (later.customer, *later.to)
    return mail.message_id in later.references or (same_subject and not is_again)
