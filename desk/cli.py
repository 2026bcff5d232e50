"""The `triage` command. Exit status: 0 done, 1 refused or failed, 2 wrong call or settings."""

import gc
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Annotated

if TYPE_CHECKING:
    from typer import Typer

# Modules of desk.commands, each with the name that its commands stand under.
_GROUPS = {
    "running": None,
    "looking": None,
    "reviewing": None,
    "teamwork": None,
    "attachments": None,
    "articles": None,
    "mail_files": None,
    "teaching": None,
    "reprocessing": None,
    "backtesting": None,
    "operating": None,
    "stored_data": None,
    "page": None,
    "other_systems": None,
    "reporting": None,
    "autonomy": None,
    "examples": None,
    "answers": "answers",
    "bugs": "bugs",
    "mailboxes": "mailboxes",
    "evaluating": "eval",
}
# These run all day, so they load only their own group.
_QUICK = {"list": "looking", "show": "looking", "approve": "reviewing", "reject": "reviewing", "status": "operating"}


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"triage {version('support-triage')}")
        sys.exit(0)


def build_app(command: str = "") -> "Typer":
    from typer import Option, Typer

    version = Option("--version", help="Print the version.", callback=_print_version, is_eager=True)

    def options(_: Annotated[bool, version] = False) -> None:
        pass

    app = Typer(
        callback=options,
        help="Answers a support mailbox from your docs, and parks what a person should see.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,  # they can show local variables, which may hold secrets
        rich_markup_mode=None,
    )
    for module in [_QUICK[command]] if command in _QUICK else _GROUPS:
        app.add_typer(import_module(f"desk.commands.{module}").app, name=_GROUPS[module])
    return app


def main() -> None:
    _print_version(sys.argv[1:] == ["--version"])  # before anything slow is loaded
    gc.disable()  # importing makes no garbage, and looking for some takes a fifth of a quick command's time
    app = build_app("".join(sys.argv[1:2]))
    gc.freeze()
    gc.enable()
    _run(app)


def _run(app: "Typer") -> None:
    from redis import AuthenticationError, RedisError

    from cases.errors import SettingsError, TriageError
    from desk.terminal import warn
    from embedded.errors import EmbeddedError

    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="triage")
    except (TriageError, EmbeddedError) as error:
        warn(str(error))
        sys.exit(2 if isinstance(error, SettingsError) else 1)
    except AuthenticationError:
        warn("TRIAGE_REDIS_URL is wrong: Redis refuses its user or password.")
        sys.exit(2)
    except RedisError as error:
        from worker.health.status import redis_remedy

        warn(f"Redis failed: {error}\n{redis_remedy(error)}")
        sys.exit(1)
