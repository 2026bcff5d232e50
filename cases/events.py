"""What can stand in a case's audit trail. The values are stored, and people read them, so they never change."""

from enum import StrEnum


class Happened(StrEnum):
    RECEIVED = "received"
    FOLLOW_UP = "follow-up"
    THANKED = "thanked us"
    CLASSIFIED = "classified"
    TICKET = "ticket"
    DRAFTED = "drafted"
    DRAFT_WITHDRAWN = "draft withdrawn"
    PARKED = "parked"
    IGNORED = "ignored"
    WILL_RETRY = "will retry"
    FAILED = "failed"
    SENT = "sent"
    UNCONFIRMED = "unconfirmed"
    COPY_REFUSED = "a copy was refused"
    REFUSAL_SEEN = "saw that a copy was refused"
    BOUNCED = "bounced"
    RESUMED = "resumed"  # a pause had held its reply back
    REPROCESSED = "reprocessed"
    RESTORED = "restored"
    CORRECTED = "corrected"
    NEEDLESS = "called a hold needless"
    WRONG = "called the reply wrong"
    SAVED_ANSWER = "saved the reply as an answer"
    ASSIGNED = "assigned it"
    NOTED = "wrote a note"
    SNOOZED = "snoozed it"
    WOKEN = "ended its snooze"
    RECEIPT = "sent a receipt"
    RECEIPT_FAILED = "could not deliver the receipt"
    ATTACHED = "attached"
    ALSO_ANSWERED = "also answered"
    COLLEAGUE_WROTE = "wrote to the customer"
    REMARKED = "remarked on it"

    APPROVE = "approved"
    REPLY = "replied"
    REDRAFT = "asked for a redraft"
    REJECT = "rejected"
    PROVIDE = "gave the customer id"
    FILE = "called it a bug"
    CONFIRM = "confirmed the reply as sent"
    RESEND = "asked for a resend"
    RETRY = "asked for a retry"
    REOPEN = "reopened it"
    UNDO = "took the reply back"
    HANDLE = "answered from a mail client"


# After these, there is something to learn from the case.
TEACHING = {Happened[name] for name in ("SENT", "CONFIRM", "REJECT", "REDRAFT", "HANDLE", "ALSO_ANSWERED", "WRONG")}
# What a person can decide about a case, by its verb.
DECISIONS = {
    verb: Happened[verb.upper()]
    for verb in ("approve", "reply", "redraft", "reject", "provide", "file", "confirm", "resend", "retry", "handle")
} | {"reopen": Happened.REOPEN, "undo": Happened.UNDO}
