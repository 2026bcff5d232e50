"""The API, as another system calls it."""

from base64 import b64encode, encodebytes
from datetime import UTC, datetime, timedelta
from email import message_from_bytes, policy

import pytest

from cases.model import Status
from cases.storage import keys
from cases.storage.connection import connect
from cases.storage.reviewers import Reviewers
from cases.storage.store import CaseStore
from desk import views
from desk.api.answers import CaseDetails, CaseSummary
from desk.api.app import OPERATIONS
from desk.api.operations import Call
from desk.attaching import MAX_BYTES
from desk.web.app import create_app
from tests.desk.web.test_web import PASSWORD, log_in
from tests.support.basics import BILLING, make_mail
from worker.upkeep.backup import back_up, restore

CASES = "/api/v1/cases"
NEEDED = {
    "reply": {"text": "Hello"},
    "redraft": {"note": "Shorter"},
    "provide": {"customer_id": "c1"},
    "resolve": {"sent": True},
    "assign": {"to": "bo"},
    "note": {"text": "Hello"},
    "correct": {"intent": "bug"},
}
DECISIONS = [operation.view.__name__ for operation in OPERATIONS if operation.method == "POST"]


def decide(api, case, action, status=200, **body):
    revision = api.get(f"{CASES}/{case.id}").json["revision"]
    answer = api.post(f"{CASES}/{case.id}/{action}", json={"revision": revision} | body)
    assert answer.status_code == status, answer.text
    return answer.json


def test_a_token_is_shown_once_stored_as_a_hash_backed_up_and_revoked(office, case, triage, tmp_path):
    [made] = triage.json("tokens", "add", "Board", "--read-only")
    client, bearer = (
        create_app(office.store, office.settings).test_client(),
        {"Authorization": f"Bearer {made['token']}"},
    )
    assert triage.json("tokens") == [{"name": "board", "read_only": True, "created_at": made["created_at"]}]
    assert made["token"].encode() not in office.redis.hget(keys.API_TOKENS, "board")
    assert "already" in triage("tokens", "add", "board").stderr
    back_up(office.redis, tmp_path / "backup")
    office.redis.flushall()
    restore(office.redis, tmp_path / "backup")
    shown = client.get(f"{CASES}/{case.id}", headers=bearer).json
    assert shown | {"other_cases": [], "viewers": []} == triage.json("show", case.id)[0]
    for action in DECISIONS:
        assert client.post(f"{CASES}/{case.id}/{action}", json={"revision": 1}, headers=bearer).status_code == 403
    assert triage("tokens", "revoke", "board").returncode == 0
    assert client.get(CASES, headers=bearer).status_code == 401


def test_a_session_opens_no_route_and_a_token_no_page(office, case, api):
    Reviewers(office.redis).add("ann", PASSWORD)
    assert api.get(f"/cases/{case.id}").location.startswith("/login")
    ann = api.application.test_client()
    log_in(ann)
    assert ann.get(f"/cases/{case.id}").status_code == 200
    for operation in OPERATIONS:
        path = operation.path.replace("<case_id>", case.id).replace("<int:number>", "1")
        answer = ann.open(path, method=operation.method)
        assert (answer.status_code, answer.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert ann.get("/api/v1/openapi.json").json["security"] == [{"token": []}]


def test_the_document_names_every_field_of_a_case(case):
    assert views.summary(case).keys() == CaseSummary.model_fields.keys()
    assert views.details(case).keys() == CaseDetails.model_fields.keys()


def test_cases_are_filtered_paged_and_counted(office, api):
    sent = office.handle(make_mail())
    held = {office.handle(make_mail(BILLING, f"p{n}@customer.example")).id for n in range(3)}
    only = {"cases": [views.summary(sent)], "total": 1, "next": None, "unindexed": 0}
    assert api.get(f"{CASES}?status=sent").json == only
    first = api.get(f"{CASES}?limit=2").json
    last = api.get(CASES, query_string={"limit": 2, "after": first["next"]}).json
    assert ({row["id"] for row in first["cases"] + last["cases"]}, first["total"], last["next"]) == (held, 3, None)
    assert api.get(f"{CASES}?q=spreadsheet&mailbox=support@example.com").json["total"] == 1
    counts = {row["label"]: row["count"] for row in api.get("/api/v1/report").json["rows"]}
    assert (counts["sent automatically"], counts["held"]) == (1, 3)


def test_a_case_is_finished_through_the_api_and_its_trail_names_the_token(office, case, api, smtp):
    assert decide(api, case, "assign", to="bo", was=None)["assignee"] == "bo"
    assert "assigned to bo" in decide(api, case, "assign", 409, to="cy", was=None)["error"]
    assert decide(api, case, "note", text="Rang her.")["notes"][0]["by"] == "token:crm"
    assert decide(api, case, "snooze", until=(datetime.now(UTC) + timedelta(hours=1)).isoformat())["snoozed"]
    assert not decide(api, case, "unsnooze")["snoozed"]
    assert decide(api, case, "reject")["status"] == "rejected"
    assert decide(api, case, "reopen")["draft"] == case.draft
    assert decide(api, case, "redraft", note="Shorter.")["status"] == "drafting"
    office.settle()
    decide(api, case, "approve", undoable=True)
    assert decide(api, case, "undo")["status"] == "parked"
    files = [{"name": "plan.txt", "content": b64encode(b"\xff\xfe?>").decode()}]
    decide(api, case, "reply", text="We are looking.", keep_open=True, files=files)
    assert office.settle(case).status is Status.PARKED
    assert [part.get_payload(decode=True) for part in smtp.mails[0].iter_attachments()] == [b"\xff\xfe?>"]
    decide(api, case, "approve")
    assert "token:crm approved" in decide(api, case, "reject", 409)["error"]
    assert office.settle(case).status is Status.SENT
    assert "`" not in decide(api, case, "reply", 409, text="One more thing.")["error"]
    assert decide(api, case, "wrong", note="Old menu.")["events"][-1]["detail"] == "Old menu."
    assert decide(api, case, "correct", intent="feature")["intent"] == "feature"
    smtp.at_data = ["cut"]
    decide(api, case, "reply", text="One more thing.", again=True)
    assert office.settle(case).status is Status.UNCONFIRMED
    assert decide(api, case, "resolve", sent=True)["status"] == "sent"
    assert {event.by for event in office.store.get(case.id).events} == {"triage", "token:crm"}


def test_ignored_mail_is_retried_and_a_held_one_is_given_a_customer_or_filed(office, api):
    robot = office.handle(make_mail(Auto_Submitted="auto-generated"))
    assert decide(api, robot, "retry")["status"] == "queued"
    held = office.handle(make_mail(BILLING, "bo@customer.example"))
    assert decide(api, held, "provide", 409, customer_id="c1")["error"] == "No customer lookup is set."
    assert decide(api, held, "file")["events"][-1]["kind"] == "called it a bug"


def test_an_attachment_is_served_as_bytes_and_a_replys_files_have_a_limit(office, api):
    mail = message_from_bytes(make_mail(BILLING), policy=policy.SMTP)
    mail.add_attachment(b"<script>", "text", "html", filename="bill.html")
    case = office.handle(mail.as_bytes())
    got = api.get(f"{CASES}/{case.id}/attachments/1")
    assert (got.data, got.mimetype) == (b"<script>", "application/octet-stream")
    assert "numbered 1 to 1" in api.get(f"{CASES}/{case.id}/attachments/2").json["error"]

    def send(content, status):
        return decide(api, case, "reply", status, text="Here.", files=[{"name": "a.bin", "content": content}])

    assert "not base64" in send("é!", 422)["error"]
    assert "10 MB" in send(encodebytes(bytes(MAX_BYTES + 1)).decode(), 422)["error"]
    assert send(encodebytes(bytes(MAX_BYTES)).decode(), 200)["files"][0]["size"] == MAX_BYTES
    decide(api, case, "undo")
    assert decide(api, case, "reply", detach=["a.bin"], text="Here.")["files"] == []


def test_no_decision_counts_on_a_revision_that_has_passed(office, case, api):
    for action in DECISIONS:
        refusal = decide(api, case, action, 409, revision=case.revision - 1, **NEEDED.get(action, {}))
        assert f"at revision {case.revision}" in refusal["error"] and "`" not in refusal["error"]
    assert office.store.get(case.id) == case


def test_a_case_that_changes_during_the_call_is_not_decided(office, case, api, monkeypatch):
    seen = office.settle(office.reviewer().reject(case))
    office.settle(office.reviewer().reject(office.reviewer().reopen(seen)))
    monkeypatch.setattr(Call, "case", lambda *_: seen)
    assert "at revision" in decide(api, case, "reopen", 409)["error"]
    assert office.store.get(case.id).status is Status.REJECTED


def test_bad_input_is_refused_in_json_with_its_cause(office, case, api):
    note, start = f"{CASES}/{case.id}/note", b'{"revision": %d, ' % case.revision
    for path, body, status, cause in [
        ("/api", None, 404, "no such route"),
        ("/api/v1//cases", None, 404, "no such route"),
        (f"{CASES}/{case.id[:6]}", None, 404, "whole id"),
        (f"{CASES}/%00%ff", None, 404, "no case"),
        (note, None, 405, "takes POST"),
        (f"{CASES}?state=sent", None, 400, "no parameter 'state'"),
        (f"{CASES}?status=sent&status=parked", None, 400, "more than once"),
        (f"{CASES}?status=done", None, 422, "Choose from"),
        (f"{CASES}?mailbox=oak", None, 422, "no mailbox"),
        (f"{CASES}?limit=0", None, 400, "'limit'"),
        (f"{CASES}?until=0", None, 400, "a day such as"),
        (f"{CASES}?after=x", None, 422, "after"),
        (f"{CASES}?q=%00", None, 400, "NUL"),
        (f"{CASES}?q=%ed%a0%80", None, 400, "UTF-8"),
        ("/api/v1/report?since=2026-02-02&until=2026-01-01", None, 422, "2026-02-02"),
        (note, b"", 400, "not valid JSON"),
        (note, b"[" * 100_000, 400, "not valid JSON"),
        (note, b"[]", 400, "JSON object"),
        (note, b'{"text": "a"}', 400, "'revision' is missing"),
        (note, b'{"text": "a", "revision": true}', 400, "'revision' is wrong"),
        (note, b'{"text": "a", "revision": 99.0}', 409, "not 99"),
        (note, start + b'"text": "a", "txet": 1}', 400, "no field 'txet'"),
        (note, start + b'"text": "a\\u0000"}', 400, "NUL"),
        (note, start + b'"text": "a\\ud800"}', 400, "surrogate"),
        (note, start + b'"text": "\xff"}', 400, "UTF-8"),
        (note, start + b'"text": " "}', 422, "Write the note"),
        (note, b" " * (2**21 + 1), 413, "larger than"),
    ]:
        answer = api.get(path) if body is None else api.post(path, data=body, content_type="application/json")
        assert answer.status_code == status and cause in answer.json["error"], (path, answer.text)
    assert api.post(note, data={"text": "a"}).status_code == 415
    assert office.store.get(case.id) == case


@pytest.mark.parametrize("trouble", ["Redis", "being restored"])
def test_without_its_store_the_api_says_so(office, bearer, trouble, tmp_path):
    store = CaseStore(office.redis)
    client = create_app(store, office.settings).test_client()
    if trouble == "Redis":
        store.redis = connect(f"unix://{tmp_path}/none.sock")
    else:
        office.redis.set(keys.RESTORING, 1)
    answer = client.get(CASES, headers=bearer)
    assert answer.status_code == 503 and trouble in answer.json["error"] and "`" not in answer.text


def test_spaces_around_a_filter_do_not_count(case, api):
    assert api.get(CASES, query_string={"q": " ", "customer": f" {case.mail.sender} "}).json["total"] == 1
