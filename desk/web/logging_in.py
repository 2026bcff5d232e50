"""Logging in and out, and the guard in front of every other page."""

import hmac
import re
import secrets

from flask import Blueprint, Response, abort, g, make_response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from cases.errors import Refused
from cases.storage.format import require_format
from cases.storage.reviewers import SESSION_SECONDS, Throttled
from desk.web.case_form import own_words
from desk.web.case_page import render_case
from desk.web.current import desk

pages = Blueprint("access", __name__)

_SESSION, _LOGIN_TOKEN = "triage_session", "triage_login"
_BROWSER_SECONDS = 30 * 86_400  # it outlasts sessions, so that a page from the last one still works in the next
_OPEN_TO_ALL = ("static", "access.log_in")


@pages.before_app_request
def guard() -> ResponseReturnValue | None:
    if request.method == "POST" and request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin":
        abort(403, "That form came from another site, so nothing was done.")
    if request.endpoint == "static":
        return None
    require_format(desk().store.redis)
    g.login = desk().accounts.session(request.cookies.get(_SESSION, ""))
    if request.endpoint in _OPEN_TO_ALL:
        return None
    if g.login is None:
        if request.endpoint == "access.log_out":
            return redirect(url_for("access.log_in"), 303)
        if request.method == "POST":
            return _form("Your session has ended, so nothing was done. Log in again.", request.path, 401)
        return redirect(url_for("access.log_in", next=request.full_path.rstrip("?")))
    # A tab that still shows an earlier login must be able to log out, if the browser vouches for it.
    logs_out = request.endpoint == "access.log_out" and request.headers.get("Sec-Fetch-Site") == "same-origin"
    if request.method == "POST" and not logs_out and not _has_token(g.login.csrf_token):
        abort(403, "That form is out of date or came from another site, so nothing was done. Open the page again.")
    return None


@pages.route("/login", methods=["GET", "POST"])
def log_in() -> ResponseReturnValue:
    # Only a path of ours: browsers read "//host" and "/\host" as another site.
    wanted = request.values.get("next", "")
    wanted = wanted if re.fullmatch(r"/(?!/)[\w/?&=%+.:@~-]*", wanted, re.ASCII) else url_for("queue.queue")
    if request.method != "POST":
        ended = "Your session has ended. Log in again." if _SESSION in request.cookies else ""
        return redirect(wanted) if g.login else _form(ended, wanted, 200)
    if not _has_token(browser := request.cookies.get(_LOGIN_TOKEN, "")):
        return _form("That form was out of date or came from another site. Log in here.", wanted, 403)
    name, password = request.form.get("name", ""), request.form.get("password", "")
    try:
        token = desk().accounts.log_in(name, password, request.remote_addr or "", browser)
    except Refused as error:
        return _form(error.plain, wanted, 429 if isinstance(error, Throttled) else 401)
    # This browser's other tabs now use the new session, so nothing could ever log their old one out.
    desk().accounts.log_out(request.cookies.get(_SESSION, ""))
    g.login = desk().accounts.session(token)
    return _with_cookie(make_response(_back_to(wanted)), _SESSION, token, SESSION_SECONDS)


def _back_to(wanted: str) -> ResponseReturnValue:
    """A redirect would lose the reply that was typed when the last session ended."""
    of_case = re.match(r"/cases/(\w+)(?:\?|$)", wanted)
    if of_case and request.form.get("text") and (case := desk().store.peek(of_case[1])):
        return render_case(case, notice="You are logged in again. Your text has not been sent.")
    return redirect(wanted, 303)


@pages.post("/logout")
def log_out() -> ResponseReturnValue:
    desk().accounts.log_out(request.cookies.get(_SESSION, ""))
    response = make_response(redirect(url_for("access.log_in"), 303))
    response.headers["Clear-Site-Data"] = '"storage"'
    response.delete_cookie(_SESSION)
    return response


def _has_token(expected: str) -> bool:
    given = request.form.get("csrf_token", "")
    return bool(expected) and hmac.compare_digest(given.encode(errors="replace"), expected.encode(errors="replace"))


def _form(problem: str, wanted: str, status: int) -> Response:
    token = request.cookies.get(_LOGIN_TOKEN) or secrets.token_urlsafe(32)
    page = render_template(
        "login.html",
        problem=problem,
        next=wanted,
        csrf_token=token,
        nobody=not desk().accounts.names(),
        typed=own_words(),
    )
    return _with_cookie(make_response(page, status), _LOGIN_TOKEN, token, _BROWSER_SECONDS)


def _with_cookie(response: Response, name: str, value: str, seconds: int) -> Response:
    # Lax, so that a link in an alert opens its case without another login.
    secure = desk().settings.web_url.startswith("https:")
    response.set_cookie(name, value, max_age=seconds, httponly=True, samesite="Lax", secure=secure)
    return response
