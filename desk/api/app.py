"""Builds the API: the token's check in front of every route, and each failure as JSON."""

import logging
import re
from collections.abc import Callable
from functools import cache, partial
from http import HTTPStatus
from typing import Any

from flask import Flask, Response, abort, g, jsonify, request
from redis import RedisError
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from cases.errors import Refused, SettingsError, TriageError
from cases.storage.format import require_format
from cases.storage.store import CaseStore
from cases.storage.tokens import Tokens
from desk.api import deciding, reading
from desk.api.inputs import LARGEST_BODY, Input, read_body, read_query
from desk.api.operations import PREFIX, Call, Operation
from worker.setup.settings import Settings

log = logging.getLogger(__name__)

OPERATIONS = [*reading.routes, *deciding.routes]
DOCUMENT = f"{PREFIX}/openapi.json"
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
    "X-Content-Type-Options": "nosniff",
}


def create_api(store: CaseStore, settings: Callable[[], Settings]) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(MAX_CONTENT_LENGTH=LARGEST_BODY, PROVIDE_AUTOMATIC_OPTIONS=False)
    app.url_map.merge_slashes = False  # it would answer with a redirect, in HTML

    def serve(operation: Operation, **given: Any) -> Any:
        query = read_query(operation.model_of("query") or Input)
        if operation.model_of("query"):
            given["query"] = query
        if model := operation.model_of("body"):
            given["body"] = read_body(model)
        return operation.view(Call(store, settings(), g.token), **given)

    for operation in OPERATIONS:
        app.add_url_rule(operation.path, operation.view.__name__, partial(serve, operation), methods=[operation.method])
    app.add_url_rule(DOCUMENT, view_func=_document)
    app.before_request(partial(_guard, store))
    app.after_request(_protected)
    app.register_error_handler(Exception, _explained)
    return app


@cache
def _document() -> dict[str, Any]:
    from desk.api.document import openapi_document  # slow to load

    return openapi_document(OPERATIONS)


def _guard(store: CaseStore) -> None:
    if request.path == DOCUMENT:  # it is the same everywhere, and tools fetch it without a token
        return
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not secret.strip():
        abort(401, "Send a token in the header Authorization: Bearer TOKEN.")
    require_format(store.redis)
    g.token = Tokens(store.redis).find(secret.strip()) or abort(401, "That token is unknown, or has been revoked.")
    if g.token.read_only and request.url_rule and request.method not in ("GET", "HEAD"):
        abort(403, f"The token {g.token.name} is read-only.")


def _protected(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def _explained(error: Exception) -> Response:
    status, cause = _status_and_cause(error)
    # The names of these two differ between releases of Python.
    code = {413: "too_large", 422: "unprocessable"}.get(status) or HTTPStatus(status).name.lower()
    response = jsonify(error=cause, code=code)
    response.status_code = status
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    if isinstance(error, MethodNotAllowed):
        response.allow.update(error.valid_methods or ())
    return response


def _status_and_cause(error: Exception) -> tuple[int, str]:
    match error:
        case MethodNotAllowed():
            return 405, f"This route takes {' or '.join(sorted(error.valid_methods or ()))}, not {request.method}."
        case HTTPException() if error is request.routing_exception:
            return 404, f"There is no such route. {DOCUMENT} lists them."
        case HTTPException(code=413):
            return 413, f"The body is larger than {request.max_content_length:,} bytes."
        case HTTPException():
            return error.code or 400, error.description or error.name
        case RedisError():
            return 503, "Redis does not answer, or refuses writes. Read the case again before you repeat a decision."
        case TriageError():
            status = 422 if isinstance(error, SettingsError) else 409 if isinstance(error, Refused) else 503
            return status, _without_commands(error.plain)
    log.error("A call of the API broke.", exc_info=error)
    return 500, "Something unexpected broke. The server's log has the details."


def _without_commands(words: str) -> str:
    """The first sentence is the cause. A later one may be a remedy for someone at a terminal."""
    cause, *rest = re.split(r"(?<=\.) ", words)
    return " ".join([cause, *(sentence for sentence in rest if "`triage " not in sentence)])
