"""What a bounce says: which mail it returns, and why."""

import re

from basics.text import one_line
from mail.reading import robot_marks as marks
from mail.reading.charsets import decode_bytes
from mail.reading.fields import decode_words
from mail.reading.headers import MESSAGE_ID, message_ids
from mail.reading.mime import Part

_PART_BYTES = 200_000
_ALL_BYTES = 2_000_000
_MAX_IDS = 200
_ID_FIELD = re.compile(
    r"(?:message-id|x-triage-reply)\"?(?:, ?\"value\")?\s{0,9}:"
    r"([^\n]{0,5000}+(?:\n[> ]{0,4}[ \t<][^\n:]{0,1000}+(?=\n|\Z)){0,50})",
    re.IGNORECASE,
)
_BARE_ID = re.compile(r"[\w.+=$%-]{1,300}@[\w.-]{1,255}")
_REASON = re.compile(r"\b[45]\d\d[ -]|\b[45]\.\d{1,3}\.\d{1,3}\b")


def read_bounce(root: Part, subject: str, text: str) -> tuple[list[str], str]:
    """The returned mail's ids, and the failed recipient with the server's words. Nothing, unless it failed for good."""
    ids: list[str] = []
    status, room = "", _ALL_BYTES
    for part in root.walk():
        # Not the returned mail's References: those are earlier mails of its thread, which did arrive.
        names = ("In-Reply-To",) if part is root else ("X-Triage-Reply", "Message-ID")
        ids += [found for name in names for found in message_ids(part.headers, name)]
        if part.children or room <= 0 or part.type.startswith(("image/", "audio/", "video/")):
            continue
        content = decode_bytes(part.data(_PART_BYTES), part.parameters.get("charset")).replace("\r", "")
        room -= len(content)
        ids += _ids_in(content.replace("&lt;", "<").replace("&gt;", ">"))
        if "delivery-status" in part.type and not status:
            status = content
    status = re.sub(r"\n[ \t]++", " ", status or text[:20_000])
    if not _is_final(status, subject, text):
        return [], ""
    return list(dict.fromkeys(ids))[:_MAX_IDS], _detail(root, status, text)


def _ids_in(content: str) -> list[str]:
    named = []
    for value in _ID_FIELD.findall(content)[:_MAX_IDS]:
        value = decode_words(value)
        bare = _BARE_ID.match(value)
        named += (
            MESSAGE_ID.findall(value)
            or MESSAGE_ID.findall(value.replace(" ", ""))
            or ([f"<{bare[0]}>"] if bare else [])
        )
    return named


def _field(status: str, name: str) -> list[str]:
    return re.findall(rf"(?im)^{name}[ \t]?:[ \t]?(?:[\w-]{{1,20}};)?(.*)", status)


def _is_final(status: str, subject: str, text: str) -> bool:
    actions = {action.strip().lower()[:4] for action in _field(status, "Action")}
    if actions & {"fail", "expi"}:
        return True
    if actions & {"dela", "deli", "rela", "expa", "succ"}:
        return False
    # Only the server's own words count, not those of the mail that it returns.
    words = re.split(r"(?im)^(?:received|return-path|message-id):", text[:2000], maxsplit=1)[0]
    return not (marks.DELAY_SUBJECT.match(subject.lower()) or marks.DELAY.search(one_line(words).lower()))


def _detail(root: Part, status: str, text: str) -> str:
    block = next((block for block in status.split("\n\n") if re.search(r"(?im)^action ?: ?fail", block)), status)
    named = _field(block, "Final-Recipient") or _field(block, "Original-Recipient")
    recipient = one_line(named[0] if named else str(root.headers.get("X-Failed-Recipients", "")))[:200].strip("<>")
    lines = [line[:400] for line in text[:5000].split("\n")]
    if not recipient and (found := _BARE_ID.search("\n".join(lines))):
        recipient = found[0].rstrip(".")
    reasons = _field(block, "Diagnostic-Code") or [line for line in lines if _REASON.search(line)]
    reasons = reasons or _field(block, "Status") or [line for line in lines if marks.BOUNCE_TEXT.search(line.lower())]
    return ": ".join(filter(None, [recipient, one_line(reasons[0] if reasons else text[:300])]))[:500]
