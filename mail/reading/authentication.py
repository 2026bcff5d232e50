"""What our own mail server says about a mail's From. Anyone can write such a header (RFC 8601, section 5)."""

import re
from collections.abc import Sequence
from email.message import Message

from basics.text import one_line

_RESULT = re.compile(r"(?:^|;)\s*dmarc\s*=\s*(\w+)([^;]*)")


def _reports(headers: Message, name: str = "Authentication-Results") -> list[tuple[str, str]]:
    """Each with the server that it names, from the top."""
    reports = (re.sub(r"\([^()]*\)", " ", one_line(str(value))[:4000].lower()) for value in headers.get_all(name, []))
    return [(re.split(r"[\s;]", report.strip(), maxsplit=1)[0], report) for report in reports]


def failed_dmarc(headers: Message, named_servers: Sequence[str], *, through_group: bool) -> bool:
    """With no server named, the topmost is ours. To believe too much here only holds a mail."""
    reports = _reports(headers)
    top = [server for server, _ in reports[:1]]
    # iCloud writes a header for each check, each under another host of its domain.
    trusted = [server.lower() for server in named_servers] or [s.split(".", s.count(".") > 1)[-1] for s in top]
    # Microsoft 365 leaves its own name out, and starts with the first result.
    trusted += [server for server in top if "=" in server]
    believed = [report for server, report in reports if f".{server}".endswith(tuple(f".{name}" for name in trusted))]
    if through_group:  # the group signs the mail anew, and keeps its own verdict here
        believed += [report for _, report in _reports(headers, "X-Original-Authentication-Results")[:1]]
    return any(result == "fail" for report in believed for result, _ in _RESULT.findall(report))


def passed_dmarc(headers: Message, named_servers: Sequence[str], sender: str) -> bool:
    """Only a named server's word counts: where ours writes no such header, the topmost is the sender's own."""
    named = {server.lower() for server in named_servers}
    results = (found for server, report in _reports(headers) if server in named for found in _RESULT.findall(report))
    result, properties = next(results, ("", ""))
    checked = re.search(r'header\.from\s*=\s*"?([\w.-]+)', properties)
    return result == "pass" and bool(checked and f".{sender.rpartition('@')[2]}".endswith(f".{checked[1]}"))
