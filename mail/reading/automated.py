"""Mail that a machine wrote, which must never get an automatic reply (RFC 3834, section 2).

Ignoring a customer is worse than showing a robot to a reviewer, so one weak sign only makes a mail doubtful.
"""

import re
from dataclasses import dataclass
from email.message import Message

from basics.text import one_line
from cases.model import Kind
from mail.reading import robot_marks as marks
from mail.reading.addressing import Ours, lists_passed, through_our_group
from mail.reading.fields import parameters
from mail.reading.headers import addresses, decode_words, value_of
from mail.reading.notices import untagged
from mail.reading.quote_marks import FORWARD_SUBJECT, REPLY_SUBJECT

ALERT_PREFIX = "[support-triage alert]"
FROM_OUR_ADDRESS = "It is our own mail."
_AUTO_REPLY_HEADERS = ("X-Autoreply", "X-Autorespond", "X-Autoresponder", "X-Auto-Reply", "X-Autoreply-From")
_LIST_HEADERS = ("List-Id", "List-Post", "List-Help", "Mailing-List", "X-Mailing-List", "X-Mailman-Version")
_CAMPAIGN_HEADERS = ("X-Campaign", "X-CampaignID", "X-Campaign-ID", "X-Mailchimp-Campaign", "X-CSA-Complaints")
_NOTICE_HEADERS = ("X-Cron-Env", "X-GitHub-Reason", "X-Bugzilla-Reason", "X-JIRA-FingerPrint", "X-Facebook-Notify")
_NEGATIVE = ("", "no", "false", "0", "none")


@dataclass(frozen=True)
class Verdict:
    kind: Kind = "human"
    because: str = ""  # why it is automated
    doubt: str = ""  # why a person's mail should get no automatic reply


def judge(
    headers: Message, ours: Ours, sender: str, text: str = "", part_types: frozenset[str] = frozenset()
) -> Verdict:
    """`text` and `part_types` are the mail's own, not those of a mail that it carries. Both may be left out."""
    mail = _Signs(headers, ours, sender, text, part_types)
    rules = (mail.report, mail.bounce, mail.own_reply, mail.auto_reply, mail.spam, mail.form, mail.bulk, mail.notice)
    return next(filter(None, (rule() for rule in rules)), None) or Verdict(doubt=mail.doubt())


def _has_server_lines(text: str) -> bool:
    return bool(re.search(r"\b(5\d\d[ -]|5\.\d\.\d|(received|message-id|subject): )", text))


class _Signs:
    def __init__(self, headers: Message, ours: Ours, sender: str, text: str, part_types: frozenset[str]) -> None:
        self.headers, self.ours, self.sender, self.part_types = headers, ours, sender, part_types
        self.text = one_line(text[:3000]).lower()
        self.subject = untagged(decode_words(str(headers.get("Subject", ""))[:1000])).lower()
        self.local = sender.rpartition("@")[0] or self.value("From").strip('<>"( )')
        self.submitted = re.split(r"[;( ]", self.value("Auto-Submitted"))[0]
        self.generated = self.submitted.startswith("auto") and not self.passed_on_by_a_rule()
        self.no_return_path = self.value("Return-Path").replace(" ", "") in ("<>", "<<>>")
        self.in_thread = bool(self.value("In-Reply-To") or self.value("References"))
        self.passed_on = bool(FORWARD_SUBJECT.match(self.subject) or REPLY_SUBJECT.match(self.subject))
        self.no_reply = bool(marks.NO_REPLY.search(self.local))
        self.suppressed = bool(re.search(r"\b(all|oof|autoreply)\b", self.value("X-Auto-Response-Suppress")))
        self.in_group = through_our_group(headers, ours)

    def value(self, name: str) -> str:
        return value_of(self.headers, name)

    def has(self, *names: str) -> bool:
        return any(self.value(name) not in _NEGATIVE for name in names)

    def recipients(self) -> list[str]:
        return [address for name in ("To", "Cc") for _, address in addresses(self.headers, name)]

    def passed_on_by_a_rule(self) -> bool:
        """Exchange calls a person's mail auto-generated once an inbox rule has forwarded or redirected it."""
        if self.submitted != "auto-generated":
            return self.submitted == "auto-forwarded"
        # Its absence notices come from a rule too, but from the sender's own, and they are no forwards.
        owners = [address for _, address in addresses(self.headers, "X-MS-Exchange-Inbox-Rules-Loop")[:10]]
        return self.has("Resent-From") or any(
            (self.ours.owns(owner) or self.ours.is_colleague(owner) or owner in self.recipients())
            and (owner != self.sender or FORWARD_SUBJECT.match(self.subject))
            for owner in owners
        )

    def report(self) -> Verdict | None:
        content_type = self.value("Content-Type")
        is_report = content_type.startswith("multipart/report")
        named = parameters(content_type).get("report-type", "") if is_report else ""
        # Some clients forward a report by copying its parts.
        types = f"{named} {' '.join(self.part_types) if is_report or not self.passed_on else ''}"
        complaint = marks.COMPLAINT_SUBJECT.match(self.subject) and "message/rfc822" in self.part_types
        if "feedback-report" in types or complaint or (self.has("X-HmXmrOriginalRecipient") and not self.passed_on):
            return Verdict("feedback_report", "It is a mail provider's report of a complaint.")
        if "disposition-notification" in types:
            # Sieve's "reject" refuses a mail in the form of a receipt (RFC 5429).
            if "rejected" in self.value("Auto-Submitted") or (self.from_a_server() and "reject" in self.text[:300]):
                return Verdict("bounce", "It is a mail server's notice about a delivery.")
            return Verdict("notice", "It is a read receipt.")
        if "tlsrpt" in types or marks.REPORT_SUBJECT.match(self.subject):
            return Verdict("notice", "It is a server's report.")
        by_hand = FORWARD_SUBJECT.match(self.subject) and not self.from_a_server()
        if (is_report and not by_hand) or ("delivery-status" in types and marks.BOUNCE_SUBJECT.match(self.subject)):
            return Verdict("bounce", "It is a delivery report.")
        return None

    def from_a_server(self) -> bool:
        return bool(
            self.no_return_path
            or marks.DAEMON.search(self.local)
            or marks.POSTMASTER.search(self.local)
            or self.value("Return-Path").lstrip("<").startswith("mailer-daemon")
            or self.value("From").endswith("<>")
            or marks.SERVER_NAME.match(self.value("From"))
        )

    def sounds_personal(self) -> bool:
        """Whether somebody speaks before any server's words, as one does who pastes a bounce."""
        opening = self.text[:500]
        if marks.BOUNCE_OPENING.match(opening):
            return False
        found = marks.BOUNCE_TEXT.search(opening)
        return bool(marks.PERSONAL.search(opening[: found.end() + 60] if found else opening))

    def by_an_administrator(self, personal: bool) -> bool:
        """Whether a person wrote from an address such as admin@, which servers use too."""
        named = marks.SERVER_NAME.match(self.value("From").replace("postmaster@", ""))
        server = named or self.no_return_path or "daemon" in self.value("Return-Path")
        if server or not marks.ADMINISTRATOR.match(self.local) or marks.BOUNCE_OPENING.match(self.text):
            return False
        # Servers say "we" and "why?" under a postmaster's name, so there only the first word counts.
        return bool(marks.GREETING.match(self.text)) if "master" in self.local else personal

    def returns_a_mail(self) -> bool:
        """It opens with a server's words, and has the failed mail or its trace with it."""
        carried = self.part_types & {"message/rfc822", "text/rfc822-headers"}
        return bool(marks.BOUNCE_TEXT.search(self.text[:250]) and (carried or marks.RETURNED_HEADERS.search(self.text)))

    def bounce(self) -> Verdict | None:
        in_subject = bool(marks.BOUNCE_SUBJECT.match(self.subject))
        has_status = any("delivery-status" in name for name in self.part_types)
        in_text = has_status or bool(marks.BOUNCE_TEXT.search(self.text))
        machine = self.no_reply or self.generated
        # A postmaster can be a person who asks about a bounce, but such a one does not open with a server's words.
        asks = "?" in self.text[:500] and not self.no_return_path
        personal = asks or self.sounds_personal()
        server = self.from_a_server() and (machine or has_status or not self.by_an_administrator(personal))
        if (
            marks.DAEMON.search(self.local)
            or (in_subject and self.returns_a_mail() and not personal and not self.ours.is_form(self.sender))
            or (self.has("X-Failed-Recipients") and (not self.passed_on or self.from_a_server()))
            or self.has("X-MS-Exchange-Message-Is-Ndr")
            or (server and (in_subject or has_status or (in_text and not asks and not self.says_away())))
            or (machine and (in_subject or has_status) and not self.ours.is_form(self.sender))
            or (
                in_subject
                and in_text
                and re.search(r"\b(received|reporting-mta|final-recipient): ", self.text)
                and self.in_thread
                and not personal
            )
            or (
                self.has("X-MLServer", "X-Mailman-Version", "X-List-Administrivia")
                and marks.LIST_REFUSAL.search(self.subject)
                and not self.passed_on
            )
            or (
                in_subject
                and in_text
                and marks.BOUNCE_OPENING.match(self.text)
                and _has_server_lines(self.text)
                and not re.match(r"your .{0,200}\b(i|my)\b", self.text)
                and not asks
            )
            or re.match(r'\{ ?"notificationtype" ?: ?"bounce"', self.text)
        ):
            return Verdict("bounce", "It is a mail server's notice about a delivery.")
        return None

    def own_reply(self) -> Verdict | None:
        # By its subject, since not every mail service takes a header. A list or a forwarding rule may add to it.
        if ALERT_PREFIX in self.subject and not REPLY_SUBJECT.match(self.subject):
            return Verdict("own", "It is one of our own alerts.")
        return Verdict("own", "It is one of our own replies.") if "X-Triage-Reply" in self.headers else None

    def says_away(self) -> bool:
        return bool(marks.AWAY.search(self.text[:600]))

    def auto_reply(self) -> Verdict | None:
        if (
            self.submitted == "auto-replied"
            or self.has(*_AUTO_REPLY_HEADERS)
            or self.value("X-Autogenerated") == "reply"
            or self.value("X-Apple-Action") == "vacation"
            or any(re.match("auto[-_]?reply", self.value(name)) for name in ("Precedence", "X-Precedence"))
            or self.value("X-POST-MessageClass").endswith("autoresponder")
        ):
            return Verdict("auto_reply", "Its headers mark it as an automatic reply.")
        if self.ours.is_form(self.sender):
            return None
        machine = self.no_return_path or self.generated or self.value("Precedence") in ("bulk", "junk")
        if named := marks.AUTO_REPLY_SUBJECT.match(self.subject):
            # A customer may write about automatic replies, so the words alone are not enough.
            asks = "?" in self.text or re.search(
                r"\b(not work|n't work|how (do|can|to)|help)\b", self.subject + self.text
            )
            asks = asks or marks.REQUEST.search(self.text[:600])
            programs_words = self.text and not asks and not marks.ABSENCE.match(self.subject)
            labelled = named["colon"] and (self.in_thread or self.suppressed or programs_words)
            if machine or labelled or (self.says_away() and not asks):
                return Verdict("auto_reply", "Its subject marks it as an automatic reply.")
        answers = self.in_thread or bool(REPLY_SUBJECT.match(self.subject))
        if machine and not self.has(*_LIST_HEADERS) and (self.says_away() or marks.AWAY.search(self.subject)):
            return Verdict("auto_reply", "It is an absence notice.")
        wants = "?" in self.text or marks.REQUEST.search(self.text[:600])
        tagged = marks.ABSENT_TAG.search(self.subject) and self.says_away()
        if (answers and (marks.CALLS_ITSELF_AUTOMATIC.search(self.text[:300]) or tagged) and not wants) or (
            marks.ABSENT_SUBJECT.search(self.subject) and self.says_away() and not self.passed_on
        ):
            return Verdict("auto_reply", "Its words are those of an automatic reply.")
        takes_none = (self.no_reply or self.no_return_path) and not self.relays_a_person()
        if answers and takes_none and not self.has(*_LIST_HEADERS):
            return Verdict("auto_reply", "It is an answer from a sender that takes no replies.")
        return None

    def spam(self) -> Verdict | None:
        flags = ("X-Spam-Flag", "X-Spam-Status", "X-Spam", "X-Rspamd-Spam", "X-Spam-Detected")
        if (
            any(re.match(r"(yes|true)\b", self.value(name)) for name in flags)
            or re.fullmatch("[5-9]", self.value("X-MS-Exchange-Organization-SCL"))
            or re.search(r"\bsfv:(spm|sks|skb)\b", self.value("X-Forefront-Antispam-Report"))
            or self.value("X-Gm-Spam") == "1"
        ):
            return Verdict("spam", "The mail server flagged it as spam.")
        return None

    def relays_a_person(self) -> bool:
        """Its Reply-To names somebody outside, and not the sending company's own desk."""
        domain = self.sender.rpartition("@")[2].split(".")[-2:]
        for _, address in addresses(self.headers, "Reply-To"):
            local, _, host = address.rpartition("@")
            robot = marks.NO_REPLY.search(local) or marks.DAEMON.search(local)
            desk = marks.ROLE.match(local) and host.split(".")[-2:] == domain
            if not (robot or desk or address == self.sender or self.ours.owns(address)):
                return True
        return False

    def form(self) -> Verdict | None:
        # Our own address may be the form's too, and then only Reply-To tells the two apart.
        if self.ours.is_form(self.sender) and (self.relays_a_person() or not self.ours.owns(self.sender)):
            return Verdict()
        return None

    def bulk(self) -> Verdict | None:
        if self.in_group:
            return None
        if self.has(*_LIST_HEADERS) or self.value("Precedence") == "list":
            if group := self.unlisted_group():
                return self.notice() or Verdict(
                    doubt=f"It came through {group}. If that is ours, list it in `aliases`."
                )
            return Verdict("bulk", "It came through a mailing list.")
        # Sending services add List-Unsubscribe to all that passes through them, a form's mail and a person's reply too.
        personal = self.in_thread or (self.ours.owns(self.sender) and self.relays_a_person())
        unsubscribe = self.has("List-Unsubscribe") and not personal
        if unsubscribe or self.value("Precedence") in ("bulk", "junk") or self.has(*_CAMPAIGN_HEADERS):
            return Verdict("bulk", "It is marked as bulk mail.")
        return None

    def unlisted_group(self) -> str:
        """One at our own domain to which somebody outside has written, as customers do to info@."""
        groups = [
            name for name in lists_passed(self.headers) if self.ours.is_colleague(name) and name in self.recipients()
        ]
        from_outside = self.ours.is_outsider(self.sender) or (self.sender in groups and self.relays_a_person())
        return groups[0] if groups and from_outside else ""

    def notice(self) -> Verdict | None:
        relayed = self.relays_a_person()
        if self.generated or self.has(*_NOTICE_HEADERS):
            return Verdict("notice", "Its headers say that a program wrote it.")
        passed_on = self.ours.passes_on(self.sender, (address for _, address in addresses(self.headers, "To")))
        if self.ours.owns(self.sender) and not relayed and not passed_on:
            return Verdict("own", FROM_OUR_ADDRESS)
        if (self.no_reply or self.no_return_path) and not relayed:
            return Verdict("notice", "Its sender takes no replies.")
        if marks.RECEIPT_SUBJECT.match(self.subject) and marks.RECEIPT_TEXT.match(self.text) and len(self.text) < 600:
            return Verdict("notice", "It is a read receipt.")
        if marks.NOTIFIER.match(self.local) and marks.MACHINE_WRITTEN.search(self.text) and not relayed:
            return Verdict("notice", "It says that a program wrote it.")
        return None

    def doubt(self) -> str:
        # An alias may be an Exchange distribution list, which adds this header to everybody's mail.
        if self.suppressed and not any(map(self.ours.is_alias, self.recipients())):
            return "Its sender asks for no automatic replies."
        signs = (
            self.from_a_server() and not re.fullmatch("admin(istrator)?", self.local),
            self.submitted not in _NEGATIVE,
            marks.NOTIFIER.match(self.local),
            marks.AUTO_REPLY_SUBJECT.match(self.subject),
            marks.BOUNCE_SUBJECT.match(self.subject),
            self.has("List-Unsubscribe") and not self.in_group,
            self.value("Precedence") in ("bulk", "junk"),
            self.in_thread and self.says_away() and "?" not in self.text[:600],
            marks.MACHINE_WRITTEN.match(self.text),
        )
        return "A program may have written it." if any(signs) else ""
