"""Commands for the API's tokens and for webhooks."""

from typing import Annotated, Any

import typer

from cases.errors import SettingsError
from cases.news import News
from cases.storage.tokens import Token, Tokens
from desk import terminal
from desk.commands import Json, print_result
from desk.connections import open_store
from worker.setup.settings_file import load_settings

app, tokens, webhooks = typer.Typer(), typer.Typer(), typer.Typer(help="Try the webhooks.", no_args_is_help=True)
app.add_typer(tokens, name="tokens")
app.add_typer(webhooks, name="webhooks")


def _row(token: Token) -> dict[str, Any]:
    return {"name": token.name, "read_only": token.read_only, "created_at": token.created_at.isoformat()}


@tokens.callback(invoke_without_command=True)
def list_tokens(context: typer.Context, as_json: Json = False) -> None:
    """List the API's tokens."""
    if context.invoked_subcommand:
        return
    with open_store(load_settings()) as (store, _):
        known = Tokens(store.redis).all()
    if as_json:
        for token in known:
            terminal.print_json(_row(token))
    elif known:
        rows = [[t.name, "read" if t.read_only else "read and decide", f"{t.created_at:%Y-%m-%d}"] for t in known]
        terminal.print_table(["Name", "May", "Added"], rows)
    else:
        terminal.say("There is no token. `triage tokens add NAME` adds one.")


@tokens.command()
def add(
    name: str,
    read_only: Annotated[bool, typer.Option("--read-only", help="It may read cases, and change none.")] = False,
    as_json: Json = False,
) -> None:
    """Make a token for the API, and print it once."""
    with open_store(load_settings()) as (store, _):
        token, secret = Tokens(store.redis).add(name, read_only=read_only)
    if as_json:
        terminal.print_json(_row(token) | {"token": secret})
    else:
        print(secret)  # alone and unwrapped, for a script to take
        terminal.warn(f"Keep the token {token.name} now. It cannot be shown again.")


@tokens.command()
def revoke(name: str, as_json: Json = False) -> None:
    """End a token, at once."""
    with open_store(load_settings()) as (store, _):
        Tokens(store.redis).revoke(name)
    print_result(as_json, {"name": name, "revoked": True}, f"The token {name} no longer works.")


@webhooks.command()
def test(as_json: Json = False) -> None:
    """Send a signed test event to each of TRIAGE_WEBHOOK_URLS."""
    from worker.webhooks.receivers import receivers_of

    (settings := load_settings()).check_ca_file()
    if not (receivers := receivers_of(settings)):
        raise SettingsError("TRIAGE_WEBHOOK_URLS is not set. Set it, and TRIAGE_WEBHOOK_SECRET.")
    failed = False
    for receiver in receivers:
        failed |= bool(problem := receiver.send(News(type="test")))
        row = {"webhook": receiver.name, "sent": not problem, "problem": problem or None}
        print_result(as_json, row, f"{receiver.name}: {f'FAILED: {problem}.' if problem else 'sent'}")
    raise typer.Exit(int(failed))
