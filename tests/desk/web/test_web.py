"""The page's rules, without a browser."""

import json
import re

import httpx
import pytest

from cases.storage.reviewers import Reviewers
from desk.web.app import create_app
from desk.web.marking import with_faults, with_support
from embedded.ports import free_port
from tests.support.basics import BILLING, OUTAGE, QUESTION, UNDOCUMENTED, make_mail

PASSWORD = "correct horse"


def hidden_fields(page):
    return dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', page.text))


def log_in(client, name="ann", password=PASSWORD, **more):
    return client.post("/login", data=hidden_fields(client.get("/login")) | {"name": name, "password": password} | more)


@pytest.fixture
def stranger(office):
    Reviewers(office.redis).add("Ann", PASSWORD)
    return create_app(office.store, office.settings).test_client()


@pytest.fixture
def ann(stranger):
    log_in(stranger)
    return stranger


def opened(client, case):
    """Gives a function that submits the case's form as it was when it was opened."""
    address = f"/cases/{case.id}"
    fields = hidden_fields(client.get(address)) | {"text": case.draft.replace("\n", "\r\n")}
    return lambda action, **typed: client.post(address, data=fields | {"action": action} | typed)


def test_every_page_needs_a_login(office, stranger):
    case = office.handle(make_mail(BILLING))
    rules = [
        rule for rule in stranger.application.url_map.iter_rules() if rule.endpoint not in ("static", "access.log_in")
    ]
    for rule in rules:
        address = rule.rule.replace("<case_id>", case.id)
        answer = (
            stranger.post(address, data={"action": "reject", "revision": case.revision})
            if "POST" in rule.methods
            else stranger.get(address)
        )
        assert answer.status_code in (302, 303, 401) and "harged" not in answer.text
        assert "default-src 'none'" in answer.headers["Content-Security-Policy"]
    assert len(rules) > 6 and office.settle(case).status == "parked"


def test_wrong_passwords_are_throttled_but_not_for_other_addresses(stranger):
    assert [log_in(stranger, password="wrong").status_code for _ in range(6)] == [401] * 5 + [429]
    assert log_in(stranger).status_code == 429
    stranger.environ_base["REMOTE_ADDR"] = "127.0.0.2"
    assert log_in(stranger).status_code == 303


@pytest.mark.parametrize("wanted", ["//evil.example", "https://evil.example", "/\\evil.example", "/\t/evil.example"])
def test_a_login_leads_to_no_other_site(stranger, wanted):
    assert log_in(stranger, next=wanted).location == "/"


def test_a_form_from_another_site_does_nothing(office, ann):
    case = office.handle(make_mail(BILLING))
    assert [opened(ann, case)("send", csrf_token=token).status_code for token in ("", "guess", "é")] == [403] * 3
    ann.environ_base["HTTP_SEC_FETCH_SITE"] = "same-site"
    assert opened(ann, case)("send").status_code == 403 and office.settle(case).status == "parked"


def test_a_new_password_ends_the_session_and_the_typed_text_is_kept(office, ann):
    submit = opened(ann, office.handle(make_mail(BILLING)))
    Reviewers(office.redis).add("ann", "another password", replace=True)
    answer = submit("send", text="My careful words")
    assert answer.status_code == 401 and "My careful words" in answer.text


def test_an_untouched_draft_is_approved_and_an_edited_one_is_a_reply(office, ann, smtp):
    first, second = (office.handle(make_mail(BILLING, f"{name}@x.example")) for name in "ab")
    assert second.id in opened(ann, first)("send").location
    assert opened(ann, second)("send", text="Line one\r\nLine two").location == f"/?after={second.id}&done=1"
    decisions = [office.settle(case).decision for case in (first, second)]
    assert [(made.action, made.by, made.text) for made in decisions] == [
        ("approve", "ann", first.draft),
        ("reply", "ann", "Line one\nLine two"),
    ]
    assert len(smtp.mails) == 2


def test_after_a_follow_up_nothing_is_sent_and_the_reviewer_keeps_their_text(office, ann, smtp):
    submit = opened(ann, case := office.handle(make_mail(BILLING)))
    office.handle(make_mail(("Re: Charged twice", "It was three times."), In_Reply_To=case.mail.message_id))
    edited, untouched = submit("send", text="My careful words"), submit("send")
    assert edited.status_code == untouched.status_code == 409
    assert "My careful words</textarea>" in edited.text and "three times" in edited.text
    assert office.settle(case).status == "parked" and smtp.mails == []


def test_the_other_decisions_reach_the_case(office, ann, smtp, tmp_path):
    case = office.handle(make_mail(UNDOCUMENTED))
    kept = opened(ann, case)("correct", intent="feature", text="Half a reply")
    assert "Half a reply</textarea>" in kept.text and office.settle(case).intent == "feature"
    assert opened(ann, case)("redraft", note="").status_code == 400
    opened(ann, case)("redraft", note="Locks cannot be paired.")
    assert "Locks cannot be paired." in office.settle(case).draft
    opened(ann, case)("reject", why="Spam")
    assert office.settle(case).status == "rejected"

    (path := tmp_path / "customers.csv").write_text("Id,Email,Region\nC-1,someone@x.example,Lapland\n")
    office.restart(customers_file=path)
    opened(ann, case := office.handle(make_mail(BILLING)))("provide", customer="C-1")
    office.settle()
    assert "Lapland" in ann.get(f"/cases/{case.id}").text


@pytest.mark.parametrize(("action", "copies"), [("sent", 1), ("resend", 2)])
def test_an_unconfirmed_send_is_settled_once(office, ann, smtp, action, copies):
    smtp.at_data = ["cut"]
    submit = opened(ann, case := office.handle(make_mail(QUESTION)))
    assert [submit(action).status_code, submit("resend").status_code] == [303, 409]
    assert (office.settle(case).status, len(smtp.mails)) == ("sent", copies)


def test_the_queue_is_most_urgent_first_and_can_be_filtered_and_searched(office, ann):
    locks, outage, sent = (office.handle(make_mail(content)).id for content in (UNDOCUMENTED, OUTAGE, QUESTION))

    def listed(query):
        return re.findall(r'id="case-(\w+)"', ann.get(f"/?{query}").text)

    assert listed("") == [outage, locks] and "The help articles do not answer it." in ann.get("/").text
    assert [listed(query) for query in ("intent=bug", "hold=no_docs", "q=SMART+maya", "status=sent", "q=export")] == [
        [outage], [locks], [locks], [sent], [sent]
    ]  # fmt: skip
    assert listed("status=all&q=export") == [sent]


def test_a_fault_is_marked_in_the_draft(office, ann, ollama):
    ollama.answer = lambda _: json.dumps({"reply": "Only owners and managers can export. Phone 555 0100 for that."})
    office.reviewer().redraft(case := office.waiting_for_draft(make_mail(QUESTION)), "Be brief.")
    office.settle()
    page = ann.get(f"/cases/{case.id}").text
    assert "<mark>555 0100</mark>" in page and "<mark>Only owners and managers can export.</mark>" in page


def test_marking_keeps_every_character():
    text = "One <b>.  Two words\nhere. Two words here."
    for pieces in (
        with_faults(text, ["Two words here", "words", "", "(absent"]),
        with_support(text, "Two words here."),
    ):
        assert "".join(piece for piece, _ in pieces) == text and any(marked for _, marked in pieces)


def test_the_commands_add_a_reviewer_and_serve_the_page_on_loopback(office, triage):
    assert triage("reviewers", "add", "bob", input="short\n").returncode == 2
    assert [triage("reviewers", "add", "bob", input=f"{PASSWORD}\n").returncode for _ in range(2)] == [0, 1]
    assert PASSWORD.encode() not in office.redis.hget("triage:reviewers", "bob")
    server = triage.start("web", "--port", str(port := free_port()))
    triage.wait_for_log(f"http://127.0.0.1:{port}/")
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as client:
        log_in(client, "bob")
        assert "Nothing waits" in client.get("/").text and client.get("/report.csv").status_code == 200
        assert triage("reviewers", "remove", "bob").returncode == 0 and client.get("/").status_code == 302
    assert triage("web", "--port", port).returncode == 2
    server.terminate()
    assert server.wait(30) == 0


def test_a_running_page_follows_the_mode_of_a_daemon_that_was_restarted(office, ann, smtp):
    case = office.handle(make_mail(BILLING))
    office.restart(mode="shadow")
    assert "In shadow mode nothing is sent" in ann.get(f"/cases/{case.id}").text
    assert opened(ann, case)("send").status_code == 409
    office.restart(mode="review")
    assert opened(ann, case)("send").status_code == 303
    assert office.settle(case).status == "sent"
