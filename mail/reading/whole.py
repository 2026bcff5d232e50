"""All of a mail, for a person: its quoted and attached mails, and the files that its case lists."""

from collections import defaultdict, deque
from dataclasses import dataclass
from itertools import islice

from cases.model import Mail
from mail.reading.attachments import Attachment
from mail.reading.body import read_body
from mail.reading.headers import decode_words
from mail.reading.mime import MESSAGE_TYPES, Part, read_parts

_HEADERS = ("From", "Reply-To", "To", "Cc", "Date", "Subject")
_MOST_MESSAGES = 20


@dataclass(frozen=True)
class Message:
    headers: dict[str, str]
    text: str


def messages_in(raw: bytes) -> list[Message]:
    """The mail itself, and then those that are attached to it."""
    root = read_parts(raw)
    return [_message(part) for part in [root, *islice(_attached(root, nested=True), _MOST_MESSAGES)]]


def files_in(raw: bytes, mail: Mail) -> list[Attachment | None]:
    """One for each name in `mail.attachments`."""
    root = read_parts(raw)
    # A colleague's forward lists the files of the mail inside it first.
    inner = _attached(root, nested=False)[:1] if mail.forwarded_by else []
    files = [file for part in [*inner, root] for file in read_body(part).attachments]
    named: defaultdict[str, deque[Attachment]] = defaultdict(deque)
    for file in files:
        named[file.name].append(file)
    return [named[name].popleft() if named[name] else None for name in mail.attachments]


def _attached(root: Part, *, nested: bool) -> list[Part]:
    return [part.children[0] for part in root.walk(into_messages=nested) if part.type in MESSAGE_TYPES]


def _message(part: Part) -> Message:
    values = {name: ", ".join(map(str, part.headers.get_all(name, [])))[:20_000] for name in _HEADERS}
    return Message({name: decode_words(value) for name, value in values.items() if value}, read_body(part).text)
