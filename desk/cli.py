"""The `triage` command. Exit status: 0 done, 1 refused or failed, 2 wrong call or settings."""

import gc
import sys
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typer import Typer

# Modules of desk.commands, each with the name that its commands stand under.
_GROUPS = {
    "running": None,
    "reviewing": None,
    "parsing": None,
    "trying": None,
    "teaching": None,
    "reprocessing": None,
    "backtesting": None,
    "operating": None,
    "stored_data": None,
    "staffing": None,
    "bugs": "bugs",
    "evaluating": "eval",
}
_QUICK = ("list", "show", "approve", "reject")  # run all day, so they load only their own group


def build_app(command: str = "") -> "Typer":
    from typer import Typer

    app = Typer(
        help="Answers a support mailbox from your docs, and parks what a person should see.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,  # they can show local variables, which may hold secrets
        rich_markup_mode=None,
    )
    for module in ["reviewing"] if command in _QUICK else _GROUPS:
        app.add_typer(import_module(f"desk.commands.{module}").app, name=_GROUPS[module])
    return app


def main() -> None:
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
