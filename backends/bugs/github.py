"""Tickets as GitHub issues. Customers' words leave only through `redaction`."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, TypeAdapter, ValidationError

from backends.bugs.github_api import GitHubApi, server_time
from backends.bugs.redaction import fenced, inert_title
from backends.bugs.tracker import MaybeDone, Missing, NewTicket, State, Ticket
from cases.errors import NeedsPerson
from cases.holds import Hold

Parsed = TypeVar("Parsed")

_PREFIX = "GH-"
_MAX_QUOTED = 5000
_LIST_LAG = 120  # seconds by which a list may trail what has happened
_STATES: dict[str | None, State] = {"completed": "fixed", "not_planned": "not_planned", "duplicate": "duplicate"}


class _Issue(BaseModel):
    number: int
    state: str = "open"
    state_reason: str | None = None
    html_url: str = ""
    body: str | None = None
    pull_request: Any = None

    @property
    def ticket(self) -> Ticket:
        state = "open" if self.state == "open" else _STATES.get(self.state_reason, "closed")
        return Ticket(f"{_PREFIX}{self.number}", state, self.html_url)


class _Comment(BaseModel):
    id: int
    body: str | None = None


class _Repository(BaseModel):
    has_issues: bool = True
    archived: bool = False
    private: bool = True


class GitHubTracker:
    creates_once = False

    def __init__(self, api: GitHubApi, repository: str) -> None:
        self._api, self._repository, self._issues = api, repository, f"/repos/{repository}/issues"
        self.name = f"github:{repository.lower()}"

    def create(self, new: NewTicket, last_check: Callable[[], None]) -> Ticket:
        body = (
            f"{_hidden(new.marker)}\nA customer reported this by mail (case `{new.case_id}`, urgency {new.urgency})."
            f"\n\n{fenced(new.description, _MAX_QUOTED)}\n\n"
            'Closing this issue as completed drafts an "it is fixed" mail to each reporter.'
        )
        issue = {"title": inert_title(new.title), "body": body}
        return _parsed(self._api.write("POST", self._issues, issue, last_check), _Issue).ticket

    def find(self, marker: str, since: float) -> Ticket | None:
        # The oldest, since a later issue may quote it.
        for _, issues in self._list(since):
            for issue in issues:
                if _hidden(marker) in (issue.body or ""):
                    return issue.ticket
        return None

    def read(self, ticket: str) -> Ticket:
        return _parsed(self._api.get(self._path(ticket)), _Issue).ticket

    def changes(self, since: float) -> tuple[list[Ticket], float]:
        pages = list(self._list(since))
        return [issue.ticket for _, issues in pages for issue in issues], pages[0][0] - _LIST_LAG

    def close(self, ticket: str, state: State) -> None:
        reason = next(reason for reason, meaning in _STATES.items() if meaning == state)
        self._api.write("PATCH", self._path(ticket), {"state": "closed", "state_reason": reason})

    def show_reporters(self, ticket: str, marker: str, reporters: int) -> None:
        """In a comment of our own: the API cannot change part of a body, so an edit there could undo a person's."""
        mark, comments = _hidden(f"{marker} reporters"), f"{self._path(ticket)}/comments"
        body = f"{mark}\nReporters: {reporters}\n\nThis comment is kept up to date automatically."
        listed = (comment for page in self._api.pages(comments) for comment in _parsed(page, list[_Comment]))
        if ours := next((comment for comment in listed if (comment.body or "").startswith(mark)), None):
            with suppress(Missing):  # deleted just now
                if ours.body != body:
                    self._api.write("PATCH", f"{self._issues}/comments/{ours.id}", {"body": body})
                return
        self._api.write("POST", comments, {"body": body})

    def check(self) -> str:
        repository = _parsed(self._api.get(f"/repos/{self._repository}"), _Repository)
        if repository.archived or not repository.has_issues:
            problem = "is archived" if repository.archived else "has Issues off"
            remedy = "Change that in its settings, or name another in TRIAGE_GITHUB_REPO."
            raise NeedsPerson(Hold.TRACKER_UNAVAILABLE, f"{self._repository} {problem}. {remedy}")
        next(self._api.pages(self._issues))  # a token may see the repository and not its issues
        public = "" if repository.private else ", which is public: anyone can read the redacted reports"
        return f"GitHub Issues of {self._repository}{public}"

    def _path(self, ticket: str) -> str:
        return f"{self._issues}/{ticket.removeprefix(_PREFIX)}"

    def _list(self, since: float) -> Iterator[tuple[float, list[_Issue]]]:
        """The plain list, since search lags. Oldest first, so a change while we page hides no issue."""
        start = f"{datetime.fromtimestamp(since, UTC):%Y-%m-%dT%H:%M:%SZ}"
        for page in self._api.pages(self._issues, state="all", since=start, sort="created", direction="asc"):
            yield server_time(page), [issue for issue in _parsed(page, list[_Issue]) if issue.pull_request is None]


def _hidden(marker: str) -> str:
    return f"<!-- triage {marker} -->"


def _parsed(response: httpx.Response, shape: type[Parsed]) -> Parsed:
    try:
        return TypeAdapter(shape).validate_json(response.content)
    except ValidationError:
        problem = "The answer is not what GitHub's API gives. Check TRIAGE_GITHUB_URL."
        raise MaybeDone(Hold.TRACKER_UNAVAILABLE, problem) from None
