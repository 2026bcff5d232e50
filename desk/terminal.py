"""Cases on a terminal. All text passes through `clean`, and never through Rich's markup."""

import json
import shlex
import sys
import textwrap
from collections.abc import Iterable, Iterator
from datetime import datetime, tzinfo
from typing import Any

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from basics.text import clean, one_line
from cases.holds import Hold, explain
from cases.model import FIRST_MAILBOX, UNANSWERED, UNTIL_RESUMED, Case, Reply, Request, now
from desk.attaching import numbered_attachments
from desk.filters import Filters
from desk.lists import is_stuck
from desk.views import confidence_of, customer_fields, earlier_drafts, language, snooze_end

_STYLES = {
    "critical": "bold red",
    "high": "red",
    "failed": "red",
    "unconfirmed": "red",
    "parked": "yellow",
    "sent": "green",
}


def console() -> Console:
    return Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 140)


def say(text: str, style: str = "") -> None:
    console().print(Text(clean(text), style), soft_wrap=True)


def warn(text: str) -> None:
    print(clean(text), file=sys.stderr)


def print_json(row: dict[str, Any]) -> None:
    print(json.dumps(row), flush=True)


def print_table(headers: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    from rich.table import Table

    table = Table(box=None, pad_edge=False, header_style="bold")
    for header in headers:
        table.add_column(header, overflow="fold")
    for row in rows:
        table.add_row(*(Text(clean(str(cell))) for cell in row))
    console().print(table)


def print_cases(cases: list[Case], *, with_mailbox: bool = False) -> None:
    """Laid out here, because Rich's tables take 3 ms a row. On a narrow terminal the sender and reasons go below."""
    out = console()
    wide = out.width >= 130
    rows = [["ID", "Age", "Status", "Urgency", "Intent", "Subject", "From", "Why"]]
    for case in cases:
        labels = [case.id, age(case.mails[0].received_at), case.status, case.urgency or "-", case.intent or "-"]
        team = [*(["snoozed"] if case.snoozed_until else []), *([f"for {case.assignee}"] if case.assignee else [])]
        why = "; ".join(filter(None, [_why_stuck(case) or ", ".join(case.holds) or case.ignored_because, *team]))
        subject = (f"[{case.mailbox}] " if with_mailbox else "") + (case.mail.subject[:200] or "(no subject)")
        rows.append([*labels, *map(one_line, (subject, case.mail.customer or case.mail.sender, why))])
    widths = [max(cell_len(row[place]) for row in rows) for place in range(7)]
    indent = sum(widths[:5]) + 10
    widths[5] = min(widths[5], 45) if wide else max(out.width - indent, 20)
    text = Text()
    for row in rows:
        for cell, width in zip(row[:5], widths, strict=False):
            text.append(f"{cell:{width}}  ", "bold" if row is rows[0] else _STYLES.get(cell, ""))
        subject, sender, why = row[5:]
        subject = set_cell_size(subject, widths[5] - 1) + "…" if cell_len(subject) > widths[5] else subject
        if wide:
            words = f"{set_cell_size(subject, widths[5])}  {set_cell_size(sender, widths[6])}  "
        elif row is rows[0]:
            words, why = "Mail", ""
        else:
            words = f"\n{' ' * indent}".join([subject, sender, ""] if why else [subject, sender])
        text.append(words, "bold" if row is rows[0] else "").append(f"{why}\n", "bold" if row is rows[0] else "yellow")
    if out.is_terminal:
        out.print(text, soft_wrap=True, end="")
    else:
        print(text.plain, end="")


def print_case(case: Case, *, audit: bool = True, zone: tzinfo | None = None) -> None:
    labels = [case.status, case.intent, case.urgency, case.ticket, f"revision {case.revision}"]
    labels += [f"mailbox {case.mailbox}"] if case.mailbox != FIRST_MAILBOX else []
    labels += [f"language {code}"] if (code := language(case)) != "en" else []
    labels += [f"assigned to {case.assignee}"] if case.assignee else []
    if case.snoozed_until:
        labels.append(f"snoozed until {clock(end, zone) if (end := snooze_end(case)) else 'the customer writes'}")
    say(f"Case {case.id}: {', '.join(filter(None, labels))}", "bold")
    attachments = numbered_attachments(case)
    for mail in case.mails:
        lines = [f"Subject: {mail.subject}"]
        lines += [f"Reply to: {mail.reply_to}"] if mail.reply_to != mail.sender else []
        lines += [f"{name}: {', '.join(whom)}" for name, whom in (("To", mail.to), ("Cc", mail.cc)) if whom]
        lines += [f"Attachment {file.number}: {file.name}" for file in attachments if file.mail is mail]
        lines += [f"Forwarded by: {mail.forwarded_by}"] if mail.forwarded_by else []
        lines += ["A colleague's mail, which the reply does not answer."] if mail.aside else []
        print_section(f"From {mail.sender_name} <{mail.sender}>, {clock(mail.came_at, zone)}", *lines, "", mail.text)
        print_section(f"Note by {mail.forwarded_by}", mail.note)
        if case.receipt and case.receipt.answers == mail.key:
            _print_reply("Receipt", case.receipt, zone)
        for reply in case.replies:
            if reply.answers == mail.key or (not reply.answers and mail is case.mail):
                _print_reply(f"Reply by {reply.by}", reply, zone)
    print_section("A reply to all also reaches", ", ".join(case.copies))
    for note in case.notes:
        print_section(f"Internal note by {note.by}, {clock(note.at, zone)}", note.detail)
    print_section("The reply has not gone out", _why_stuck(case))
    print_section("Ignored", case.ignored_because)
    print_section("Held because", *(f"{name}: {explain(name, detail)}" for name, detail in case.holds.items()))
    if case.has_refused_copy:
        print_section("Forward the reply to them if they need it, then", f"triage resolve {case.id} --sent")
    if Hold.UNKNOWN_CUSTOMER in case.holds and case.needs_person:
        print_section("If you know who it is", f"triage provide {case.id} --customer ID")
    print_section("Customer", *(f"{name}: {value}" for name, value in customer_fields(case).items()))
    print_section("Requests", *(_request(number, request) for number, request in enumerate(case.requests, 1)))
    if Hold.MAYBE_BUG in case.holds and case.needs_person:
        print_section("If it is a bug", f"triage file {case.id}")
    print_section(f"Suggested articles ({confidence_of(case)} that the first answers it)", *_suggested(case))
    for source in case.sources:
        print_section(f"Source: {source.title} ({source.article})", source.text)
    if case.status in UNANSWERED:
        print_section("Draft", case.draft or ("(not written yet)" if case.model_wait_since else "(none)"))
        print_section("Attached to the reply", *(upload.name for upload in case.files))
        print_section("Faults in the draft", *(f"{name}: {detail}" for name, detail in case.faults.items()))
    print_section("Error", case.error)
    if audit:
        for heading, draft in earlier_drafts(case):
            print_section(heading, draft.text)
        trail = (f"{clock(e.at, zone)}  {e.by}  {e.kind}{e.detail and ': '}{one_line(e.detail)}" for e in case.events)
        print_section("Audit trail", *trail)


def print_other_cases(newest: list[Case], total: int, same: Filters, zone: tzinfo | None) -> None:
    lines = [f"{c.id}  {clock(c.began_at, zone)}  {c.status}  {one_line(c.mail.subject)[:60]}" for c in newest]
    options = ["--customer", same.customer, *(["--search", same.q] if same.q else [])]
    lines += [f"All of them: triage list {shlex.join(options)}"] if total > len(newest) else []
    print_section(f"The customer's other cases ({total:,})", *lines)


def print_section(title: str, *lines: str) -> None:
    """Indented, so that a customer's text cannot pass for one of our headings."""
    if text := clean("\n".join(lines)).strip():
        say(f"\n{one_line(title)}", "bold cyan")
        width = min(console().width, 110)
        for line in text.split("\n"):
            print(textwrap.fill(line, width, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False))


def _print_reply(title: str, reply: Reply, zone: tzinfo | None) -> None:
    lines = [f"To: {', '.join(reply.to)}", *(f"Attached: {upload.name}" for upload in reply.files)]
    print_section(f"{title}, {clock(reply.at, zone)} ({reply.state})", *lines, "", reply.text)


def _why_stuck(case: Case) -> str:
    if not is_stuck(case):
        return ""
    if case.wake_at == UNTIL_RESUMED:
        return "sending is paused"
    return "no worker has picked it up" if case.failing_since is None else "the mail server has not taken it"


def _suggested(case: Case) -> Iterator[str]:
    for number, source in enumerate(case.suggestions, 1):
        yield f"{number}. {source.article}: {source.title} {source.url}"
        if all(source.text != used.text for used in case.sources):  # which is printed next
            yield f"{source.text}\n"


def _request(number: int, request: Request) -> str:
    labels = [request.intent, request.article, request.ticket, "answered" if request.answered else "NOT ANSWERED"]
    return f"{number}. {one_line(request.text)[:200]} ({', '.join(filter(None, labels))})"


def clock(moment: datetime, zone: tzinfo | None) -> str:
    """In the zone in which a reviewer types times, which need not be their machine's."""
    return f"{moment.astimezone(zone):%Y-%m-%d %H:%M:%S %Z}"


def age(moment: datetime) -> str:
    minutes = max(int((now() - moment).total_seconds() // 60), 0)
    return f"{minutes}m" if minutes < 120 else f"{minutes // 60}h" if minutes < 2880 else f"{minutes // 1440}d"
