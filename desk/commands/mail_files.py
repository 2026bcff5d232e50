"""Commands that work on mail files, with no daemon and no mailbox."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from cases.errors import TriageError
from cases.holds import explain
from cases.model import Mail
from desk import terminal, views
from desk.commands import Json, Mailbox
from worker.setup.settings_file import load_settings

app = typer.Typer()

MailFiles = Annotated[
    list[Path], typer.Argument(metavar="FILE...", exists=True, dir_okay=False, help="Mail files: .eml or mbox.")
]


def _each_mail(files: list[Path]) -> Iterator[tuple[Path, int, bytes]]:
    """With its number in its file. A file that cannot be read is reported, and the command fails after the others."""
    from mail.reading.files import read_mail_file

    failed = False
    for file in files:
        try:
            for number, raw in enumerate(read_mail_file(file), 1):
                yield file, number, raw
        except TriageError as error:
            terminal.warn(str(error))
            failed = True
    if failed:
        raise typer.Exit(1)


def _place(file: Path, number: int) -> str:
    return f"{file}, message {number}" if number > 1 else str(file)


@app.command("parse")
def parse_files(files: MailFiles, as_json: Json = False, mailbox: Mailbox = None) -> None:
    """Show how mail files are read: the sender, the new text, and whether a machine wrote them."""
    from mail.reading.parse import parse_mail

    ours = load_settings().chosen(mailbox).ours
    for file, number, raw in _each_mail(files):
        mail = parse_mail(raw, ours)
        if as_json:
            terminal.print_json({"file": str(file), "number": number, **_row(mail)})
        else:
            _print(_place(file, number), mail)


@app.command("try")
def try_files(files: MailFiles, as_json: Json = False, mailbox: Mailbox = None) -> None:
    """Show what would happen to mail files. Nothing is stored, filed or sent."""
    from desk.offline import offline_services
    from worker.dry_run import dry_run

    with offline_services(load_settings().chosen(mailbox)) as services:
        for file, number, raw in _each_mail(files):
            case = dry_run(services, raw)
            if as_json:
                terminal.print_json({"file": str(file), "number": number, "dry_run": True, **views.details(case)})
            else:
                terminal.say(f"\nDry run of {_place(file, number)}. Nothing is stored, filed or sent.")
                terminal.print_case(case, audit=False, zone=services.settings.zone)


def _row(mail: Mail) -> dict[str, Any]:
    shown = ("kind", "automated_because", "sender", "reply_to", "subject", "text", "attachments", "undelivered")
    return {
        "automated": bool(mail.automated_because),
        **{name: getattr(mail, name) for name in shown},
        "bounce_detail": mail.bounce_detail,
        "holds": list(mail.holds),
        "hold_details": mail.holds,
    }


def _print(title: str, mail: Mail) -> None:
    facts = {
        "From": mail.sender,
        "Reply to": mail.reply_to if mail.reply_to != mail.sender else "",
        "Subject": mail.subject,
        "Kind": f"{mail.kind}. {mail.automated_because}" if mail.automated_because else mail.kind,
        "Attachments": ", ".join(mail.attachments),
        "Bounce": mail.bounce_detail,
    }
    terminal.print_section(title, *(f"{name}: {value}" for name, value in facts.items() if value))
    terminal.print_section("Held because", *(f"{name}: {explain(name, why)}" for name, why in mail.holds.items()))
    terminal.print_section("New text", mail.text or "(none)")
