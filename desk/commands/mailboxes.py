"""Commands for the mailboxes that this store belongs to."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from cases.model import FIRST_MAILBOX
from desk import terminal
from desk.commands import Json, day_option, print_result
from desk.connections import open_store
from worker.setup.settings_file import load_settings

app = typer.Typer(help="List the mailboxes, or change one's address or server.")


@app.callback(invoke_without_command=True)
def mailboxes(context: typer.Context, as_json: Json = False) -> None:
    """List the mailboxes, and whether the store knows each as the settings describe it."""
    if context.invoked_subcommand:
        return
    from cases.storage.accounts import load_accounts
    from worker.intake.accounts import account_of

    with open_store(load_settings()) as (store, settings):
        stored = load_accounts(store.redis)
    given = {mailbox.mailbox_name: account_of(mailbox) for mailbox in settings.each_mailbox()}
    rows = []
    for name, account in (given | {name: stored[name] for name in sorted(stored.keys() - given)}).items():
        state = "as stored" if str(stored.get(name)) == str(account) else f"stored as {stored.get(name)}"
        state = "not in the settings" if name not in given else state if name in stored else "not read yet"
        rows.append(
            {"mailbox": name, "address": account.address, "login": account.user and account.login, "state": state}
        )
    if as_json:
        for row in rows:
            terminal.print_json(row)
    else:
        terminal.print_table(("Mailbox", "Address", "Login", "State"), (row.values() for row in rows))


@app.command()
def change(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The mailbox, if there are several.")] = FIRST_MAILBOX,
    since: Annotated[datetime | None, day_option("Leave alone what the new account got before this day.")] = None,
    as_json: Json = False,
) -> None:
    """Move a mailbox's cases to the address or server that the settings now name. Stop the daemon first."""
    from cases.storage.accounts import load_account
    from worker.intake.accounts import change_account

    with open_store(load_settings()) as (store, settings):
        before = load_account(store.redis, name)
        account = change_account(store.redis, settings.of_mailbox(name), since.date() if since else None)
    text = f"The mailbox {name} is {'already' if account == before else 'now'} {account}."
    if account.id != (before.id if before else ""):
        last_read = terminal.clock(datetime.fromtimestamp(account.doubt_until, UTC), settings.of_mailbox(name).zone)
        text += (
            "\nThe next `triage run` looks through its inbox, and passes over the mail that it knows."
            f"\nThe former account was read until {last_read}. Move any later mail from there into the new inbox."
        )
    elif before and before.address != account.address:
        text += f"\nIf mail to {before.address} still comes here, add that address to TRIAGE_ALIASES."
    print_result(as_json, {"mailbox": name, "address": account.address, "login": account.login}, text)
