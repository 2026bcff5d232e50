"""Builds the application, and serves it."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread
from typing import Any

from flask import Flask, Response, current_app, render_template, request
from flask.typing import ResponseReturnValue
from redis import RedisError
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from basics.text import clean
from cases.errors import SettingsError, TriageError
from cases.holds import explain
from cases.storage.mode import announced_mode
from cases.storage.reviewers import Reviewers
from cases.storage.store import CaseStore
from desk.api.mounting import mount_api
from desk.listing import keep_indexing
from desk.terminal import age
from desk.views import share
from desk.web import (
    answers_page,
    article_search,
    attaching,
    autonomy_page,
    case_page,
    examples_page,
    logging_in,
    originals_page,
    outcome,
    queue_page,
    report_page,
    troubles,
    wording,
)
from desk.web.current import Desk, asked_filters, current_settings, mailboxes
from worker.setup.settings import Settings

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}


def create_app(store: CaseStore, settings: Settings) -> Flask:
    app = Flask(__name__)
    app.config.update(MAX_CONTENT_LENGTH=2**21, MAX_FORM_MEMORY_SIZE=2**21)
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True, "finalize": _printable}
    app.jinja_env.filters["age"] = age
    app.jinja_env.globals.update(explain=explain, share=share, team=settings.name or settings.address or "Support")
    app.add_template_global(mailboxes)
    app.add_template_global(asked_filters)
    for reword in (wording.without_commands, wording.with_moments, wording.in_our_zone):
        app.add_template_filter(reword)
    further = {name: announced_mode(store.redis, name) for name in settings.mailboxes}
    app.extensions["desk"] = Desk(store, settings, Reviewers(store.redis), announced_mode(store.redis), further)
    for part in (logging_in, queue_page, case_page, report_page, answers_page, autonomy_page, examples_page):
        app.register_blueprint(part.pages)
    for part in (troubles, outcome, article_search, attaching, originals_page):
        app.register_blueprint(part.pages)
    app.after_request(_protected)
    app.register_error_handler(Exception, _explained)
    mount_api(app, store, current_settings)
    return app


def _printable(value: Any) -> Any:
    """Escaping leaves direction overrides, with which a sender could disguise an address."""
    return clean(value) if type(value) is str else value


def _protected(response: Response) -> Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)  # an attachment has a stricter policy
    if request.endpoint != "static":
        response.headers["Cache-Control"] = "no-store"
    return response


def _explained(error: Exception) -> ResponseReturnValue:
    """Whatever goes wrong, the reviewer keeps the text that they typed."""
    if isinstance(error, HTTPException):
        problem, status = error.description, error.code or 500
    elif isinstance(error, RedisError):
        problem, status = "The desk's store, Redis, does not answer or refuses writes. Try again soon.", 503
    elif isinstance(error, TriageError):
        problem, status = wording.without_commands(error.plain), 404 if request.method == "GET" else 409
    else:
        current_app.log_exception((type(error), error, error.__traceback__))  # type: ignore[arg-type]
        problem, status = "Something unexpected broke. The server's log has the details.", 500
    typed = request.form.get("text", "") if status != 413 else ""
    return render_template("problem.html", problem=problem, typed=typed), status


@contextmanager
def serving(store: CaseStore, settings: Settings, host: str, port: int) -> Iterator[str]:
    """Serves in the background, and gives the page's address. Port 0 is any free one."""
    options: dict[str, Any] = {"host": host, "port": port, "threads": 8, "ident": "triage"}
    if settings.web_proxy:
        options |= {"trusted_proxy": str(settings.web_proxy), "trusted_proxy_headers": {"x-forwarded-for"}}
    try:
        server: Any = create_server(create_app(store, settings), **options)
    except (OSError, ValueError) as error:
        raise SettingsError(f"Cannot listen on {host}:{port}: {error}. Choose another --port or --host.") from None
    Thread(target=server.run, daemon=True).start()
    Thread(target=keep_indexing, args=(store, stop := Event()), daemon=True).start()
    bound = server.effective_listen[0][1] if hasattr(server, "effective_listen") else server.effective_port
    try:
        yield f"http://{f'[{host}]' if ':' in host else host}:{bound}/"
    finally:
        stop.set()
        server.task_dispatcher.shutdown()
