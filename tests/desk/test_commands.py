import re
from datetime import UTC, date, datetime, timedelta
from importlib.metadata import version
from pathlib import Path

import pytest

from cases.storage.health import note_pulse
from tests.support.basics import BILLING, BUG, OUTAGE, QUESTION, UNDOCUMENTED, make_mail, text_of
from tests.support.command import TRIAGE
from tests.support.loopback import CLOSED_PORT

FIELDS = {"id", "revision", "status", "sender", "subject", "intent", "urgency", "holds", "ticket"}


def test_list_shows_what_needs_a_person_most_urgent_first(triage, office):
    billing, sent, outage = (
        office.handle(make_mail(mail, f"c{n}@x.example")) for n, mail in enumerate([BILLING, QUESTION, OUTAGE])
    )
    rows = triage.json("list")
    assert [row["id"] for row in rows] == [outage.id, billing.id] and set(rows[0]) >= FIELDS
    assert [row["id"] for row in triage.json("list", "--status", "sent")] == [sent.id]
    assert len(triage.json("list", "--all")) == 3
    assert re.search(f"{billing.id} .* parked .* Charged twice .* billing", triage("list").stdout)


def test_show_takes_a_unique_prefix_and_adds_the_checkpoints(triage, office):
    case = office.handle(make_mail(BILLING))
    [row] = triage.json("show", case.id[:3], "--history")
    assert set(row) >= FIELDS | {"draft", "sources", "events"}
    assert row["history"][-1]["next"] == ["review"]
    assert "review (interrupt)" in triage("show", case.id, "--history").stdout
    assert triage("show", "zz").returncode == 1
    first_digits = [office.receive(make_mail(sender=f"c{n}@x.example")).id[0] for n in range(17)]
    ambiguous = triage("show", max(first_digits, key=first_digits.count))
    assert ambiguous.returncode == 1 and "several" in ambiguous.stderr


def test_a_stale_or_second_decision_exits_1_and_says_who_decided(triage, office):
    case = office.handle(make_mail(BILLING))
    assert triage("approve", case.id, "--revision", case.revision - 1).returncode == 1
    assert triage("approve", case.id, "--revision", case.revision, TRIAGE_REVIEWER="ann").returncode == 0
    second = triage("reject", case.id, TRIAGE_REVIEWER="bob")
    assert second.returncode == 1 and re.search(r"ann approved at \d{4}-", second.stderr)


def test_reply_opens_the_editor_on_the_draft_and_sends_only_what_is_saved(triage, office, smtp):
    case = office.handle(make_mail(BILLING))
    for editor in ("true", "false"):
        assert triage("reply", case.id, EDITOR=editor).returncode == 1
    assert triage("reply", case.id, EDITOR="perl -pi -e s/Hello/Howdy/").returncode == 0
    office.settle()
    assert text_of(smtp.mails[0]).splitlines() == case.draft.replace("Hello", "Howdy").splitlines()


def test_a_reviewer_who_is_too_late_keeps_their_text(triage, office, tmp_path):
    case = office.handle(make_mail(BILLING))
    (tmp_path / "editor").write_text(f'echo "Long thought" > "$1"; {TRIAGE} reject {case.id}')
    result = triage("reply", case.id, EDITOR="sh editor", TMPDIR=str(tmp_path))
    assert result.returncode == 1 and "rejected at" in result.stderr
    assert Path(re.search(r"kept in (\S+);", result.stderr).group(1)).read_text() == "Long thought\n"


def test_reply_reads_a_file_as_notepad_saves_it(triage, office, smtp, tmp_path):
    case = office.handle(make_mail(BILLING))
    (tmp_path / "reply.txt").write_bytes("Grüße\r\nAnn".encode("utf-16"))
    assert triage("reply", case.id, "--file", "missing.txt").returncode == 2
    assert triage("reply", case.id, "--file", "reply.txt").returncode == 0
    office.settle()
    assert text_of(smtp.mails[0]).splitlines() == ["Grüße", "Ann"]


def test_review_takes_one_key_a_decision(triage, office):
    for number in range(4):
        office.handle(make_mail(BILLING, f"c{number}@x.example"))
    order = [case.id for case in office.store.needing_person()]
    assert triage("review", input="a\n\x1b[A\nr\nd\nBe brief.\ns\n").returncode == 0
    assert [office.store.get(id_).status for id_ in order] == ["sending", "rejected", "drafting", "parked"]


def test_review_has_keys_for_teamwork_and_for_a_longer_conversation(triage, office, smtp):
    office.restart(mode="review")
    for number in range(5):
        office.handle(make_mail(sender=f"c{number}@x.example"))
    waiting = office.store.needing_person()
    keys = ["m", "t", "Ring her.", "o", "z", "soon", "z", "2h", "g", "bob", "2", "z"]  # and no answer to the last
    result = triage("review", input="\n".join(keys) + "\n", EDITOR="perl -pi -e s/Hello/Howdy/", TRIAGE_REVIEWER="ann")
    assert result.returncode == 0 and "'soon' is no time" in result.stderr
    kept, snoozed, given, redrafted, untouched = map(office.settle, waiting)
    assert (kept.status, kept.assignee, kept.notes[0].detail) == ("parked", "ann", "Ring her.")
    assert [text_of(mail)[:5] for mail in smtp.mails] == ["Howdy"]
    assert snoozed.snoozed_until and given.assignee == "bob" and untouched == waiting[4]
    assert [source.article for source in redrafted.sources] == [waiting[3].suggestions[1].article]


def test_times_are_typed_and_shown_in_the_teams_zone(triage, office):
    triage.values["time_zone"] = "Asia/Tokyo"
    case = office.handle(make_mail(BILLING))
    came = datetime(2020, 1, 1, 20, tzinfo=UTC)  # and it was read only today
    office.store.update(case.id, lambda case: setattr(case.mail, "arrived_at", came))
    for day, found in (("2020-01-01", []), ("2020-01-02", [case.id])):
        for command in ("list", "reprocess"):
            assert [row["id"] for row in triage.json(command, "--since", day, "--until", day)] == found
    until = f"{date.today() + timedelta(9)} 14:00"
    assert triage("snooze", case.id, "--until", until).returncode == 0
    assert f"snoozed until {until}:00 JST" in triage("show", case.id).stdout


def test_customers_text_cannot_steer_the_terminal(triage, office):
    case = office.handle(make_mail(("=?utf-8?q?=1B[2J?= [/bold] refund", "\x1b]0;x\x07 \x9b31m [red]charged")))
    output = triage("list").stdout + triage("show", case.id).stdout
    assert "[/bold]" in output and "[red]" in output
    assert not set(output) & set("\x1b\x07\x9b")


def test_try_needs_no_mailbox_and_sends_and_stores_nothing(triage, smtp, tmp_path):
    del triage.values["address"]
    for name, content in {"q.eml": QUESTION, "bug.eml": BUG, "bill.eml": BILLING}.items():
        (tmp_path / name).write_bytes(make_mail(content))
    rows = triage.json("try", "q.eml", "bug.eml", "bill.eml")
    assert [row["status"] for row in rows] == ["sent", "sent", "parked"]
    assert "Export CSV" in rows[0]["draft"]
    assert smtp.mails == [] and not (tmp_path / "home" / "redis").exists()


@pytest.mark.parametrize(
    ("command", "variables", "named"),
    [
        ("list", {"TRIAGE_MODE": "yolo"}, "TRIAGE_MODE"),
        ("list", {"TRIAGE_HOME": "/dev/null/home"}, "TRIAGE_HOME"),
        ("run", {}, "TRIAGE_IMAP_URL"),
        ("work", {"TRIAGE_DOCS": "nowhere"}, "TRIAGE_DOCS"),
    ],
)
def test_a_wrong_setting_exits_2_and_is_named(triage, command, variables, named):
    result = triage(command, **variables)
    assert result.returncode == 2 and named in result.stderr and "Traceback" not in result.stderr


def test_an_unreachable_redis_exits_1_without_its_password(triage):
    result = triage("list", TRIAGE_REDIS_URL=f"redis://:s3cret@127.0.0.1:{CLOSED_PORT}")
    assert result.returncode == 1 and "TRIAGE_REDIS_URL" in result.stderr and "s3cret" not in result.stderr


def test_init_writes_settings_that_doctor_accepts_and_doctor_names_a_failing_step(triage, account, tmp_path):
    assert triage("init", "--imap-url", account.url, TRIAGE_IMAP_PASSWORD="kept-out").returncode == 0
    written = tmp_path / "triage.toml"
    assert written.stat().st_mode & 0o077 == 0 and "kept-out" not in written.read_text()
    assert triage("init").returncode == 1

    assert all(row["ok"] for row in triage.json("doctor", TRIAGE_IMAP_PASSWORD=account.settings["imap_password"]))
    result = triage("doctor", TRIAGE_IMAP_PASSWORD="wr0ng")
    assert result.returncode == 1 and re.search("FAIL imap .*login failed", result.stdout)
    assert "wr0ng" not in result.stdout


def test_approve_after_show_refuses_a_draft_that_changed_in_between(triage, office):
    case = office.handle(make_mail(BILLING))
    triage("show", case.id)
    office.reviewer("bob").redraft(case, "Promise a refund.")
    office.settle()
    stale = triage("approve", case.id)
    assert stale.returncode == 1 and "bob asked for a redraft" in stale.stderr
    triage("show", case.id)
    assert triage("approve", case.id).returncode == 0


def test_list_warns_when_nothing_is_reading_mail(triage, office):
    assert "no poller is running" in triage("list").stderr


def test_a_reply_or_a_rejection_does_not_close_a_follow_up_that_was_not_read(office, triage):
    case = office.handle(make_mail(UNDOCUMENTED))
    assert not case.draft and triage("show", case.id).returncode == 0
    office.handle(make_mail(UNDOCUMENTED, In_Reply_To=case.mail.message_id))
    for refused in (triage("reply", case.id, "--file", "-", input="Hello"), triage("reject", case.id)):
        assert refused.returncode == 1 and "has written since" in refused.stderr
    assert office.settle(case).status == "parked"
    triage("show", case.id)
    assert triage("reject", case.id).returncode == 0


def test_the_version_is_printed_whatever_the_settings(triage):
    shown = triage("--version", TRIAGE_MODE="wrong")
    assert (shown.returncode, shown.stdout) == (0, f"triage {version('support-triage')}\n")


def test_the_command_says_that_a_reply_has_to_wait(office, triage):
    case = office.handle(make_mail(BILLING))
    note_pulse(office.redis, "smtp", 600, "Connection refused")
    assert re.search("Sending is down.*Connection refused", triage("approve", case.id).stderr)
    office.store.update(case.id, lambda case: setattr(case, "failing_since", 1.0))
    for command in (["list", "--status", "stuck"], ["show", case.id]):
        assert "the mail server has not taken it" in triage(*command).stdout


def test_show_gives_the_passage_of_each_suggestion(office, triage):
    case = office.handle(make_mail(BILLING))
    shown, [row] = " ".join(triage("show", case.id).stdout.split()), triage.json("show", case.id)
    assert [source["article"] for source in row["suggestion_details"]] == row["suggestions"]
    assert [shown.count(" ".join(source.text.split())) for source in case.suggestions[1:]] == [1, 1]


def test_unassigned_and_nobody_are_no_reviewers_names(office):
    case = office.handle(make_mail(BILLING))
    assert [office.reviewer().assign(case, to).assignee for to in ("Unassigned", "bo", "nobody")] == ["", "bo", ""]
