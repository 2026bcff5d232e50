"""In earned mode a reply goes out unseen only on the team's own evidence, and stops when that no longer holds."""

import itertools
import shutil
import time

import pytest

from cases.errors import Refused, SettingsError
from cases.evidence import Entry
from cases.model import Grounds
from cases.storage import pause
from cases.storage.answers import SavedAnswer, SavedAnswers
from cases.storage.evidence import LOG, add_entries, changes_from, entries_from
from cases.storage.reviewers import Reviewers
from desk.autonomy_view import overview
from desk.web.app import create_app
from embedded import sample
from mail.transport.outbox import SmtpOutbox
from tests.desk.web.test_web import PASSWORD, hidden_fields, log_in
from tests.support.basics import BUG, QUESTION, UNDOCUMENTED, make_mail
from tests.support.webhook import Webhook
from worker.dry_run import dry_run
from worker.health.alerts.watch import Watch
from worker.setup.settings_file import validated
from worker.upkeep.backup import back_up, restore
from worker.upkeep.housekeeping import keep_house

EXPORT = "export-bookings.md"
INVITE = ("Inviting staff", "How do I invite a new staff member to my team?")
_senders = itertools.count()


def mail(content=QUESTION):
    return make_mail(content, f"maya{next(_senders)}@customer.example")


def approvals(office, count, topic=EXPORT):
    grounds = Grounds(topics=office.services.autonomy.versions([topic]))
    add_entries(office.redis, [Entry(sign="approved", grounds=grounds)] * count)


def signs(office):
    return [entry.sign for entry in entries_from(office.redis, 0)]


def audit(office):
    office.services.autonomy.keep_books()
    return [(change.topic, change.what) for change in changes_from(office.redis, 0)]


def write_back(office, case, text):
    subject = f"Re: {case.mail.subject}"
    office.receive(make_mail((subject, text), case.mail.sender, In_Reply_To=case.replies[-1].message_id))


@pytest.fixture
def earned(office, tmp_path):
    office.restart(mode="earned", spot_check_share=0, docs=shutil.copytree(sample.DOCS, tmp_path / "docs"))
    approvals(office, 47)
    return office


def test_decisions_in_review_mode_earn_one_topic_and_no_other(office, smtp):
    office.restart(mode="review", spot_check_share=0)
    approvals(office, 45)
    office.settle(office.reviewer().approve(office.handle(mail())))
    office.restart(mode="earned")
    last = office.handle(mail())
    assert list(last.holds) == ["not_earned"] and audit(office) == []
    office.reviewer().approve(last)
    assert office.handle(mail()).replies[0].by == "triage" and audit(office) == [(EXPORT, "promoted")]
    assert list(office.handle(mail(INVITE)).holds) == list(office.handle(mail(BUG)).holds) == ["not_earned"]
    office.restart(hold_phrases="spreadsheet")
    assert list(office.handle(mail()).holds) == ["own_rule"] and len(smtp.mails) == 3


def test_only_the_first_verdict_on_a_draft_that_could_have_gone_out_is_evidence(office):
    office.restart(mode="review", hold_senders="vip@customer.example")
    ann = office.reviewer()
    ann.reject(office.handle(make_mail(QUESTION, "vip@customer.example")))
    assert signs(office) == []
    case = office.handle(mail())
    office.settle(ann.approve(office.settle(ann.redraft(case, "", article=EXPORT))))
    office.settle(ann.reply(office.handle(mail()), "Ask your administrator."))
    ann.reject(office.handle(mail(BUG)))
    assert signs(office) == ["not_approved"] * 3
    assert [row["topic"] for row in overview(office.redis, office.settings).topics] == ["acknowledgement:bug", EXPORT]


def test_a_wrong_reply_withdraws_its_topic_alone_until_it_is_earned_back(earned):
    approvals(earned, 5, "invite-staff.md")
    sent = earned.handle(mail())
    assert earned.reviewer().wrong(sent, "The menu has moved.") == [EXPORT]
    held = earned.handle(mail())
    assert "ann called" in held.holds["not_earned"]
    assert earned.handle(mail(INVITE)).status == "sent"
    for case, why in ((sent, "already"), (held, "No draft of ours has gone out")):
        with pytest.raises(Refused, match=why):
            earned.reviewer().wrong(case)
    approvals(earned, 9)
    assert dry_run(earned.services, mail()).status == "parked"
    earned.reviewer().approve(held)
    assert earned.handle(mail()).status == "sent"
    assert [what for topic, what in audit(earned) if topic == EXPORT] == ["promoted", "withdrawn", "promoted"]


def test_a_withdrawal_stops_a_reply_that_waits_for_the_mail_server(earned, smtp, monkeypatch):
    sent, session = earned.handle(mail()), SmtpOutbox._session
    monkeypatch.setattr(SmtpOutbox, "_session", lambda self: earned.reviewer().wrong(sent) and session(self))
    case = earned.handle(mail())
    assert (case.status, list(case.holds), len(smtp.mails)) == ("parked", ["not_earned"], 1) and case.draft


def test_a_changed_article_stops_a_paused_reply_and_old_drafts_do_not_earn_it_back(earned, smtp):
    pause.pause(earned.redis, "ann")
    case, article = earned.handle(mail()), earned.settings.docs / EXPORT
    article.write_text(text := article.read_text())
    assert case.status == "sending" and audit(earned) == [(EXPORT, "promoted")]
    article.write_text(text.replace("CSV", "TSV"))
    pause.resume(earned.redis, "ann"), pause.release_replies(earned.store)
    case = earned.settle(case)
    assert list(case.holds) == ["not_earned"] and not smtp.mails
    assert audit(earned)[1:] == [(EXPORT, "withdrawn")]
    earned.reviewer().approve(case)
    (row,) = overview(earned.redis, earned.settings).topics
    assert (row["state"], row["approvals_needed"]) == ("withdrawn", 5)


def test_a_saved_answer_is_a_topic_and_an_edit_withdraws_it(earned):
    answers, text = SavedAnswers(earned.redis), "Hold the button on the smart lock for five seconds to pair it."
    answers.add(answer := SavedAnswer(title="Pairing smart locks", text=text, questions=[UNDOCUMENTED[1]]))
    approvals(earned, 5, answer.name)
    assert earned.handle(mail(UNDOCUMENTED)).status == "sent"
    answers.update(answer.id, lambda answer: setattr(answer, "text", text.replace("five", "ten")))
    assert audit(earned)[-1] == (answer.name, "withdrawn")


def test_failing_spot_checks_withdraw_and_a_dry_run_neither_draws_one_nor_writes(earned):
    earned.restart(spot_check_share=1)
    stored = {key: earned.redis.dump(key) for key in earned.redis.keys("triage:autonomy:*")}
    assert dry_run(earned.services, mail()).status == "sent"
    assert stored == {key: earned.redis.dump(key) for key in earned.redis.keys("triage:autonomy:*")}
    for _ in range(2):
        case = earned.handle(mail())
        assert list(case.holds) == ["spot_check"]
        earned.reviewer().reject(case)
    assert list(earned.handle(mail()).holds) == ["not_earned"]


def test_the_lot_is_stable_and_near_its_share(earned):
    earned.restart(spot_check_share="20%")
    autonomy, topic = earned.services.autonomy, "acknowledgement:bug"
    approvals(earned, 5, topic), audit(earned)
    grounds = Grounds(topics=autonomy.versions([topic]))
    first, second = ([bool(autonomy.holds(str(n), grounds)) for n in range(200)] for _ in range(2))
    assert first == second and 25 < sum(first) < 55


def test_customers_who_write_back_count_against_it_unless_they_only_thank_us(earned):
    cases = [earned.handle(mail()) for _ in range(4)]
    write_back(earned, cases[0], "Thanks, that worked!")
    for case in (cases[1], cases[1], cases[2]):
        write_back(earned, case, f"That did not help. There is no such menu. {next(_senders)}")
    assert signs(earned).count("wrote_back") == 2 and len(audit(earned)) == 1
    write_back(earned, cases[3], "This is not what I asked.")
    assert audit(earned)[1:] == [(EXPORT, "withdrawn")]


def test_evidence_is_backed_up_outlives_its_cases_and_names_no_customer(earned, tmp_path, monkeypatch):
    case = earned.handle(mail())
    earned.reviewer().wrong(case, "Maya says so")
    before = audit(earned)
    kept = str([earned.redis.lrange(LOG, 0, -1), overview(earned.redis, earned.settings)]).lower()
    assert not [word for word in ("maya", "spreadsheet", case.id) if word in kept]
    earned.restart(retention_days=1)
    later = time.time() + 2 * 86_400
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: later)
        keep_house(earned.redis, earned.settings)
    back_up(earned.redis, tmp_path / "backup")
    earned.redis.flushall()
    restore(earned.redis, tmp_path / "backup")
    assert not earned.cases() and audit(earned) == before and len(signs(earned)) == 49


def test_each_change_is_alerted_once_also_one_from_a_stricter_target(earned):
    with Webhook() as hook:
        audit(earned)
        earned.restart(alert_urls=hook.url, earned_target="99%")
        assert audit(earned) == [(EXPORT, "promoted"), (EXPORT, "withdrawn")]
        for _ in range(2):
            Watch(earned.redis, earned.settings).tick(time.time())
    assert hook.titles == ["Topics promoted to sending unseen: 1", "Topics withdrawn from sending unseen: 1"]


def test_the_button_the_page_and_the_commands(earned, triage):
    first, second = earned.handle(mail()), earned.handle(mail())
    Reviewers(earned.redis).add("Ann", PASSWORD)
    log_in(ann := create_app(earned.store, earned.settings).test_client())
    form = hidden_fields(ann.get(f"/cases/{first.id}")) | {"wrong_note": "<b>Old</b>"}
    assert "&lt;b&gt;Old" in ann.post(f"/cases/{first.id}/wrong", data=form, follow_redirects=True).text
    assert "It needs 10 more of its own approved." in ann.get("/autonomy").text
    assert triage.json("wrong", second.id, "--note", "Old") == [{"id": second.id, "withdrawn": [EXPORT]}]
    bound, topic, *changes = triage.json("autonomy")
    assert (bound["proven"], topic["state"], topic["wrong"], len(changes)) == (True, "withdrawn", 2, 2)


def test_a_target_must_be_a_share():
    with pytest.raises(SettingsError, match=r"0\.95"):
        validated({"earned_target": 95})
