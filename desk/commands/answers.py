"""`triage answers`: saved answers, and those that the team's replies suggest."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from basics.text import one_line
from cases.errors import Refused, SettingsError
from cases.storage.answers import SavedAnswer, SavedAnswers
from cases.storage.store import CaseStore
from desk import terminal
from desk.commands import Json, Mailbox, print_result
from desk.connections import open_store
from desk.editor import read_text
from worker.setup.settings_file import load_settings

if TYPE_CHECKING:
    from desk.answers import AnswerDesk

app = typer.Typer()

Id = Annotated[str, typer.Argument(metavar="ID")]
Title = Annotated[str | None, typer.Option(help="What it is about. It is searched, but never sent.")]
Text = Annotated[str | None, typer.Option(help="What the customer reads, without greeting and signature.")]
File = Annotated[Path | None, typer.Option(help="Read the text from this file, or from - for standard input.")]
Questions = Annotated[
    list[str] | None,
    typer.Option("--question", help="A question that it answers. Repeat it; these replace any others."),
]


@app.callback(invoke_without_command=True)
def list_answers(
    context: typer.Context,
    everything: Annotated[bool, typer.Option("--all", help="Retired ones too.")] = False,
    as_json: Json = False,
    mailbox: Mailbox = None,
) -> None:
    """List saved answers, which are searched beside the articles."""
    if context.invoked_subcommand:
        return
    with open_store(load_settings()) as (store, settings):
        answers = SavedAnswers(store.redis, settings.chosen(mailbox).sharing_articles if mailbox else None).listed(
            retired_too=everything
        )
    if as_json:
        for answer in answers:
            terminal.print_json(answer.row)
    elif answers:
        rows = ((a.id, "retired" if a.retired else "in use", a.title, one_line(a.text)[:80]) for a in answers)
        terminal.print_table(("ID", "State", "Title", "Text"), rows)
    else:
        terminal.say("No answers are saved. Use `triage answers add`, or see `triage answers proposals`.")


@app.command()
def show(id_: Id, as_json: Json = False) -> None:
    """Show a saved answer in full."""
    with open_store(load_settings()) as (store, _):
        _print(SavedAnswers(store.redis).get(id_), as_json)


@app.command()
def add(
    title: Title = None,
    text: Text = None,
    file: File = None,
    questions: Questions = None,
    as_json: Json = False,
    mailbox: Mailbox = None,
) -> None:
    """Save an answer. It is used from the next search on."""
    if text is None and file is None:
        raise SettingsError("Give the answer with --text or --file.")
    changes = _changes(title, text, file, questions)
    with _at_the_desk(mailbox) as (desk, by, _):
        _print(desk.add(changes, by), as_json)


@app.command()
def edit(
    id_: Id,
    title: Title = None,
    text: Text = None,
    file: File = None,
    questions: Questions = None,
    as_json: Json = False,
) -> None:
    """Change a saved answer. What you leave out stays."""
    if not (changes := _changes(title, text, file, questions)):
        raise SettingsError("Say what to change, with --title, --text, --file or --question.")
    with _at_the_desk() as (desk, by, _):
        _print(desk.edit(id_, changes, by), as_json)


@app.command()
def retire(
    id_: Id, undo: Annotated[bool, typer.Option("--undo", help="Use it again.")] = False, as_json: Json = False
) -> None:
    """Stop using a saved answer."""
    with _at_the_desk() as (desk, by, _):
        answer = desk.set_retired(id_, not undo, by)
    print_result(as_json, answer.row, f"Saved answer {answer.id} is {'in use again' if undo else 'retired'}.")


@app.command()
def proposals(as_json: Json = False, mailbox: Mailbox = None) -> None:
    """List what several customers were told, and no article or saved answer says."""
    with _at_the_desk(mailbox) as (desk, _, _):
        waiting = desk.proposals()
    for proposal in waiting:
        if as_json:
            terminal.print_json(proposal.row)
        else:
            terminal.print_section(f"Proposal {proposal.id}, told to {proposal.customers} customers", proposal.text)
            terminal.print_section("They asked", *proposal.questions)
    if not as_json:
        next_step = "\nUse `triage answers approve ID` or `dismiss ID`. Replace any [[mark]], with --text or --file."
        terminal.say(next_step if waiting else "There are no proposals. They come from replies that were learned.")


@app.command()
def approve(
    id_: Id,
    title: Title = None,
    text: Text = None,
    file: File = None,
    questions: Questions = None,
    as_json: Json = False,
    mailbox: Mailbox = None,
) -> None:
    """Make a proposal a saved answer, with any changes."""
    changes = _changes(title, text, file, questions)
    with _at_the_desk(mailbox) as (desk, by, _):
        _print(desk.approve(id_, changes, by), as_json)


@app.command()
def dismiss(id_: Id, as_json: Json = False, mailbox: Mailbox = None) -> None:
    """Turn a proposal down for good."""
    with _at_the_desk(mailbox) as (desk, _, _):
        proposal = desk.dismiss(id_)
    print_result(as_json, {"id": proposal.id, "dismissed": True}, f"Proposal {proposal.id} is dismissed.")


@app.command()
def save(
    case_id: Annotated[str, typer.Argument(metavar="CASE")],
    title: Title = None,
    text: Text = None,
    file: File = None,
    questions: Questions = None,
    as_json: Json = False,
) -> None:
    """Save a person's reply to a case as an answer, with any changes."""
    changes = _changes(title, text, file, questions)
    with _at_the_desk(case_id=case_id) as (desk, by, store):
        offered = desk.from_case(case := store.find(case_id))
        try:
            _print(desk.save_reply(case, changes, by), as_json)
        except Refused:
            if not as_json and "text" not in changes:
                terminal.print_section("Not saved. Give your own wording with --text or --file", offered.text)
            raise


@contextmanager
def _at_the_desk(mailbox: str | None = None, case_id: str = "") -> Iterator[tuple["AnswerDesk", str, CaseStore]]:
    from desk.answers import AnswerDesk

    with open_store(load_settings()) as (store, settings):
        own = settings.nearest_to(store.find(case_id).mailbox) if case_id else settings.chosen(mailbox)
        yield AnswerDesk(store, own), one_line(settings.reviewer_name), store


def _changes(title: str | None, text: str | None, file: Path | None, questions: list[str] | None) -> dict[str, Any]:
    if file and text is not None:
        raise SettingsError("Give --text or --file, not both.")
    given = {"title": title, "text": read_text(file) if file else text, "questions": questions or None}
    return {name: value for name, value in given.items() if value is not None}


def _print(answer: SavedAnswer, as_json: bool) -> None:
    if as_json:
        terminal.print_json(answer.row)
        return
    terminal.say(f"Saved answer {answer.id}, {'retired' if answer.retired else 'in use'}: {answer.title}", "bold")
    terminal.print_section("Text", answer.text)
    terminal.print_section("Questions", *answer.questions)
