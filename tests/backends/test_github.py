import ssl
import time
from functools import partial

import pytest

from backends.bugs import ticketing
from backends.bugs.github import GitHubTracker
from backends.bugs.github_api import GitHubApi, Pace
from backends.bugs.incidents import IncidentRule
from backends.bugs.ledger import Ledger
from cases.errors import NeedsPerson, Refused, Transient
from cases.storage.store import CaseStore
from embedded.ports import free_port
from tests.support.basics import BUG, eventually
from tests.support.bug_reports import OTHER_BUG, at_once, report
from tests.support.github import REPOSITORY, TOKEN, GitHub
from worker.setup.bugs import open_bugs
from worker.setup.settings_file import validated
from worker.upkeep.bug_sync import sync_bugs


class Crash(BaseException):
    pass


@pytest.fixture
def github():
    with GitHub() as server:
        yield server


@pytest.fixture
def worker(redis_server, github):
    """Each call gives a new worker, which shares nothing with the others but Redis."""

    def start(pause=60, url=github.url, token=TOKEN, repository=REPOSITORY, tracker=GitHubTracker, **pace):
        pace = Pace(**{"between_writes": 0, "after_timeout": 0} | pace)
        api = GitHubApi(redis_server.client, url, token, partial(ssl.SSLContext, ssl.PROTOCOL_TLS_CLIENT), pace)
        return Ledger(redis_server.client, tracker(api, repository), IncidentRule(5, 1800), pause)

    return start


def posts(github):
    return sum(method == "POST" and path.endswith("/issues") for method, path in github.requests)


def patiently(ledger, bug_report):
    def attempt():
        try:
            return ledger.file(bug_report)
        except Transient:
            return None

    return eventually(attempt)


def test_an_issue_is_redacted_and_cannot_mention_anyone(worker, github):
    content = ("Blank page for @octocat, see #12", "Write to maya@customer.example ``` @octocat #12 " + "x " * 40_000)
    assert worker().file(report(content=content)).ticket == "GH-1"
    issue = github.issues[1]
    assert "@octocat" not in issue["title"] and "#12" not in issue["title"]
    assert "maya@customer.example" not in issue["body"]
    assert "@" not in "".join(issue["body"].split("````")[::2])


def test_reports_at_the_same_moment_share_one_issue(worker, github):
    contents = [BUG, OTHER_BUG] * 4
    filings = at_once(*(partial(patiently, worker(), report(f"c{n}", what)) for n, what in enumerate(contents)))
    assert [len({filing.ticket for filing in filings[start::2]}) for start in (0, 1)] == [1, 1]
    assert posts(github) == 2
    assert [bug.reporters for bug in worker().tickets()] == [4, 4]


@pytest.mark.parametrize("fault", ["hang", "cut", "502"])
def test_an_issue_made_without_an_answer_is_found_and_not_made_again(worker, github, fault):
    for number in range(130):
        github.add(**{"pull_request": {}} if number % 2 else {})
    github.faults["POST"], first = [fault], report()
    with pytest.raises(Transient):
        worker(timeout=0.3).file(first)
    eventually(lambda: posts(github))  # a busy machine may read the request only after we gave up on it
    assert worker(pause=0).file(first).ticket == "GH-131"
    assert posts(github) == 1


@pytest.mark.parametrize(("after_timeout", "stops"), [(60, True), (0, False)])
def test_a_timeout_stops_every_worker_if_the_pace_says_so(worker, github, redis_server, after_timeout, stops):
    github.faults["GET"], ledger = ["hang"], worker(timeout=0.05, after_timeout=after_timeout)
    with pytest.raises(Transient, match="did not answer"):
        ledger.check()
    assert redis_server.client.exists("triage:github:quiet") == stops
    if stops:
        with pytest.raises(Transient, match="The next try is in"):
            worker().file(report())
        assert posts(github) == 0


def test_a_list_that_lags_gets_a_pause_and_a_copied_marker_does_not_count(worker, github, monkeypatch):
    github.faults["POST"], github.unlisted, first = ["cut"], {1}, report()
    monkeypatch.setattr(ticketing, "_WAIT_SECONDS", 0)
    for bug_report in (first, first, report("omar")):
        with pytest.raises(Transient):
            worker().file(bug_report)
    github.unlisted = set()
    github.add(body=github.issues[1]["body"])
    assert worker().file(first).ticket == "GH-1"
    assert posts(github) == 1


@pytest.mark.parametrize("fault", ["lost", (500, {}, "Server Error")])
def test_a_request_that_made_nothing_is_repeated_after_the_pause_and_a_look(worker, github, fault):
    github.faults["POST"], first = [fault], report()
    with pytest.raises(Transient):
        worker().file(first)
    assert worker(pause=0).file(first).ticket == "GH-1"
    assert [method for method, _ in github.requests] == ["POST", "GET", "POST"]


@pytest.mark.parametrize("after_the_request", [False, True])
def test_a_worker_that_dies_while_filing_leaves_one_issue(worker, github, after_the_request):
    class Dying(GitHubTracker):
        def create(self, *arguments):
            if after_the_request:
                super().create(*arguments)
            raise Crash

    with pytest.raises(Crash):
        worker(tracker=Dying).file(first := report())
    assert worker(pause=0).file(first).model_dump() == {"ticket": "GH-1", "reporters": 1, "incident": False}
    assert len(github.issues) == 1


def test_a_worker_that_froze_before_its_request_does_not_send_it(worker, github):
    class Frozen(GitHubTracker):
        def create(self, *arguments):
            worker(pause=0).file(report("omar"))
            return super().create(*arguments)

    assert worker(tracker=Frozen).file(report()).ticket == "GH-1"
    assert posts(github) == 1


def test_a_request_that_arrives_after_the_pause_is_closed_as_a_duplicate(worker, github):
    class Delayed(GitHubTracker):
        def create(self, new, last_check):
            worker(pause=0).file(report("omar"))
            return super().create(new, lambda: None)

    assert worker(tracker=Delayed).file(report()).ticket == "GH-1"
    assert [issue["state_reason"] for issue in github.issues.values()] == [None, "duplicate"]


def test_a_refused_connection_needs_no_pause_and_the_sync_files_what_is_owed(worker, github):
    port = free_port()
    ledger = worker(url=f"http://127.0.0.1:{port}")
    with pytest.raises(Transient, match="Could not connect"):
        ledger.file(report())
    assert [bug.ticket for bug in ledger.tickets()] == [None]
    with GitHub(port=port):
        ledger.sync()
    assert ledger.file(report("omar")).model_dump() == {"ticket": "GH-1", "reporters": 2, "incident": False}


@pytest.mark.parametrize(
    ("status", "headers", "message", "seconds"),
    [
        (429, {"Retry-After": 120}, "Too many requests", 120),
        (403, {"Retry-After": 200, "X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 900}, "Slow down", 200),
        (403, {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 900}, "API rate limit exceeded", 900),
        (403, {}, "You have exceeded a secondary rate limit", 60),
    ],
)
def test_a_rate_limit_stops_every_worker(worker, github, redis_server, status, headers, message, seconds):
    reset = {name: int(time.time()) + value for name, value in headers.items() if name.endswith("Reset")}
    github.faults["POST"], first = [(status, headers | reset, message)], report()
    for bug_report in (first, report("omar", OTHER_BUG)):
        with pytest.raises(Transient, match="rate limit"):
            worker().file(bug_report)
    assert len(github.requests) == 1
    assert seconds - 30 < redis_server.client.ttl("triage:github:quiet") <= seconds
    redis_server.client.delete("triage:github:quiet")
    assert worker().file(first).ticket == "GH-1"


def test_workers_take_turns_to_write(worker, github):
    worker(between_writes=60).file(report())
    with pytest.raises(Transient, match="one a second"):
        worker(longest_wait=0).file(report("omar", OTHER_BUG))
    assert posts(github) == 1


@pytest.mark.parametrize(
    ("options", "fault", "remedy"),
    [
        ({"token": "ghp_wrong"}, None, "401.*TRIAGE_GITHUB_TOKEN"),
        ({"token": "ghp_wrong\nline"}, None, "TRIAGE_GITHUB_TOKEN"),
        ({"repository": "acme/typo"}, None, "404.*TRIAGE_GITHUB_REPO"),
        ({}, (403, {}, f"Resource not accessible by {TOKEN}"), "403.*TRIAGE_GITHUB_TOKEN"),
        ({}, (410, {}, "Issues are disabled for this repo"), "Switch Issues on"),
        ({}, (422, {}, "Validation Failed"), "422.*Validation Failed"),
    ],
)
def test_a_lasting_refusal_goes_to_a_person_without_the_token(worker, github, options, fault, remedy):
    github.faults["POST"] = [fault] if fault else []
    with pytest.raises(NeedsPerson, match=remedy) as raised:
        worker(**options).file(first := report())
    assert not isinstance(raised.value, Transient) and "ghp_" not in str(raised.value)
    assert worker().file(first).ticket == "GH-1"


def test_a_renamed_repository_is_followed(worker, github):
    github.repository = "acme/renamed"
    assert worker().file(report()).ticket == "GH-1"
    assert worker().close("GH-1", "fixed").state == "fixed"
    assert github.issues[1]["state_reason"] == "completed"


def test_the_token_follows_no_redirect_or_link_to_another_host(worker, github):
    with GitHub() as other:
        github.faults["POST"] = [(307, {"Location": f"{other.url}/repos/{REPOSITORY}/issues"}, "Moved")]
        with pytest.raises(NeedsPerson, match="another host"):
            worker().file(report())
        for _ in range(101):
            github.add()
        github.url = other.url
        with pytest.raises(NeedsPerson, match="another host"):
            worker().sync()
    assert other.requests == []


def test_the_count_reaches_github_in_one_comment_and_leaves_engineers_edits(worker, github):
    ledger = worker()
    ledger.file(report())
    github.edit(1, title="Print CSS", body="Rewritten by an engineer")
    ledger.file(report("omar"))
    github.faults["POST"] = ["cut"]
    with pytest.raises(Transient):
        ledger.sync()
    ledger.file(report("ines"))
    ledger.sync()
    assert [comment["body"].splitlines()[1] for comment in github.comments.values()] == ["Reporters: 3"]
    assert (github.issues[1]["title"], github.issues[1]["body"]) == ("Print CSS", "Rewritten by an engineer")
    github.requests.clear()
    ledger.sync()
    assert [method for method, _ in github.requests] == ["GET"]


@pytest.mark.parametrize(("reason", "notices"), [("completed", 1), ("not_planned", 0), ("duplicate", 0), (None, 0)])
def test_only_completed_drafts_notices(worker, github, redis_server, reason, notices):
    ledger, settings = worker(), validated({})
    ledger.file(report())
    github.edit(1, state="closed", state_reason=reason)
    for _ in range(2):
        sync_bugs(ledger, settings, redis_server.client)
    assert len(CaseStore(redis_server.client).needing_person()) == notices
    assert ledger.file(report("omar")).ticket == "GH-2"


def test_shadow_mode_does_not_sync(worker, github, redis_server):
    worker().file(report())
    github.requests.clear()
    sync_bugs(worker(), validated({"mode": "shadow"}), redis_server.client)
    assert github.requests == []


def test_a_deleted_issue_stops_taking_reports(worker, github):
    ledger = worker()
    ledger.file(report())
    ledger.file(report("omar"))
    github.deleted.add(1)
    ledger.sync()
    assert ledger.file(report("ines")).ticket == "GH-2"


def test_closing_does_not_overrule_an_engineer(worker, github):
    worker().file(report())
    github.edit(1, state="closed", state_reason="not_planned")
    with pytest.raises(Refused, match="already closed"):
        worker().close("GH-1", "fixed")
    assert github.issues[1]["state_reason"] == "not_planned"


def test_a_reopened_ticket_keeps_its_notices_back_and_takes_reports_again(worker, github, values, office, triage):
    values |= github.settings
    ledger = worker()
    ledger.file(report())
    ledger.close("GH-1", "fixed")
    sync_bugs(ledger, office.settings, office.redis)
    github.edit(1, state="open", state_reason="reopened")
    [row] = triage.json("bugs", "approve")
    assert (row["approved"], row["reason"]) == (False, "GH-1 is no longer closed as fixed.")
    sync_bugs(ledger, office.settings, office.redis)
    assert "no longer" in office.store.get(row["id"]).holds["bug_fixed"]
    assert ledger.file(report("omar")).ticket == "GH-1"
    github.edit(1, state="closed", state_reason="completed")
    sync_bugs(ledger, office.settings, office.redis)
    assert [case.holds for case in office.cases()] == [{"bug_fixed": ""}] * 2


def test_the_check_reads_only_and_verifies_the_certificate(redis_server, authority, ca_file):
    with GitHub(authority.issue_cert("127.0.0.1")) as github:
        with pytest.raises(NeedsPerson, match="TRIAGE_CA_FILE"):
            open_bugs(validated(github.settings), redis_server.client).check()
        ledger = open_bugs(validated(github.settings | {"ca_file": ca_file}), redis_server.client)
        assert ledger.check() == "GitHub Issues of acme/app"
        github.has_issues = False
        with pytest.raises(NeedsPerson, match="has Issues off"):
            ledger.check()
    assert {method for method, _ in github.requests} == {"GET"}
