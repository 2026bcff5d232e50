"""The customer's mail inside a colleague's forward, whether it stands in the text or is attached."""

import re
from dataclasses import dataclass, field
from email.message import Message

from mail.reading import quote_marks as marks
from mail.reading.addressing import Ours
from mail.reading.attachments import Attachment
from mail.reading.automated import judge
from mail.reading.body import Body, read_body
from mail.reading.headers import addresses, decode_words, message_ids
from mail.reading.mime import MESSAGE_TYPES, Part
from mail.reading.quotes import is_forward, old_mail_in

_MAX_HOPS = 5  # from colleague to colleague
_MAX_NOTE = 10_000
# Yahoo's and Samsung's plain text runs the title and the header lines into one.
_RUN_ON = re.compile(r"(?m)(?<=-----) ?From: .{1,2000}")
_LABEL = re.compile(r" ?(?=(?:From|To|Cc|Sent|Date|Subject): )")
# Outlook for Mac can introduce a forward as it does a reply.
_WROTE = re.compile(r'(?m)^On (.{6,40}), ("[^"\n]{0,100}" <\S{3,320}>) wrote:$')


@dataclass
class Original:
    name: str
    address: str
    subject: str
    text: str  # with its own quoted history
    note: str  # what the colleagues wrote above it
    attachments: list[Attachment]
    ids: list[str] = field(default_factory=list)  # its thread's, and its own last
    problem: str = ""


def original_in(root: Part, body: Body, subject: str, own_text: str, ours: Ours) -> Original | None:
    """None unless it plainly names one outside person. The mail is then the colleague's own."""
    attached = [part for part in root.walk(into_messages=False) if part.type in MESSAGE_TYPES and part.children]
    if len(attached) > 1:
        return None
    if attached:
        return _attached(attached[0].children[0], body, own_text, ours)
    if marks.REPLY_SUBJECT.match(subject) and not is_forward(body.text, subject):
        # A reply quotes its thread under the same header lines, so only a forward's title tells the two apart.
        titled = any(marks.FORWARDED.match(line[:400].strip("> ")) for line in own_text.split("\n"))
        return _inline(own_text, "", body.attachments, ours) if titled else None
    return _inline(_with_header_lines(body.text, subject), "", body.attachments, ours)


def _with_header_lines(text: str, subject: str) -> str:
    if not (prefix := marks.FORWARD_SUBJECT.match(subject)):
        return text
    old_subject = subject[prefix.end() :].strip()

    def apart(found: re.Match[str]) -> str:
        head, named, rest = found[0].partition(f"Subject: {old_subject}")
        return _LABEL.sub("\n", head + named) + f"\n\n{rest.strip()}" if named else found[0]

    text = _RUN_ON.sub(apart, text, count=1)
    if (wrote := _WROTE.search(text)) and not old_mail_in(text[: wrote.start()]):
        return f"{text[: wrote.start()]}From: {wrote[2]}\nDate: {wrote[1]}\nSubject: {old_subject}{text[wrote.end() :]}"
    return text


def _attached(message: Part, outer: Body, note: str, ours: Ours) -> Original | None:
    body, headers = read_body(message), message.headers
    files = [*body.attachments, *(file for file in outer.attachments if file.type not in MESSAGE_TYPES)]
    name, address = _author(headers, ours)
    if not ours.is_outsider(address):
        return _inline(body.text, note, files, ours) if ours.is_colleague(address) else None
    if judge(headers, ours, address).because:
        return None
    ids = [*message_ids(headers, "References")[:1], *message_ids(headers, "Message-ID")[:1]]
    subject = decode_words(str(headers.get("Subject", ""))[:4000])
    return Original(name, address, subject, body.text, note[:_MAX_NOTE], files, ids, body.problem)


def _inline(text: str, note: str, files: list[Attachment], ours: Ours) -> Original | None:
    for _ in range(_MAX_HOPS):
        if not (old := old_mail_in(text)):
            break
        note, text = f"{note}\n\n{old.above}".strip()[:_MAX_NOTE], old.below
        headers = Message()
        headers["From"], headers["Reply-To"] = _unlinked(old.sender), _unlinked(old.reply_to)
        name, address = _author(headers, ours)
        if ours.is_outsider(address):
            # A robot's mail is only what the colleague asks about.
            is_robots = judge(headers, ours, address).because
            return None if is_robots else Original(name, address, old.subject, text, note, files)
        if not address:  # a bare name may be the customer's, and then the mail below it is not
            break
    return None


def _unlinked(line: str) -> str:
    """Outlook writes an address as "[mailto:a@b]", or with its link behind it."""
    line = re.sub(r"(?i)^.* on behalf of (?=.*@)", "", line[:1000])  # a list or an assistant only sent it
    line = re.sub(r"(@[\w.-]+) ?<mailto:[^<>]*>", r"\1", line)
    return re.sub(r"[\[<](?:mailto:)?([^\s<>\[\]@]+@[\w.-]+) ?[\]>]", r"<\1>", line)


def _author(headers: Message, ours: Ours) -> tuple[str, str]:
    sender = next(iter(addresses(headers, "From")), ("", ""))
    behind_a_form = (pair for pair in addresses(headers, "Reply-To") if ours.is_outsider(pair[1]))
    name, address = sender if ours.is_outsider(sender[1]) else next(behind_a_form, sender)
    return name.strip("*' "), address
