"""Two brands on one Dovecot, one store and one set of workers."""

import time
from contextlib import closing

import pytest

from cases.errors import Refused
from cases.model import Status
from cases.storage.health import note_pulse
from cases.storage.lessons import Lessons
from cases.storage.reviewers import Reviewers
from desk.answers import AnswerDesk
from desk.autonomy_view import overview
from desk.daemon.supervising import _alerting
from desk.web.app import create_app
from mail.transport.inbox import open_inbox
from tests.desk.web.test_web import PASSWORD, log_in
from tests.support.basics import ADDRESS, OUTAGE, QUESTION, UNDOCUMENTED, make_mail
from tests.support.webhook import Webhook
from worker.health.alerts.watch import Watch
from worker.health.status import read_status
from worker.intake.poller import Poller
from worker.learning.daily import learn_from_decisions

OAK = "hello@oak.example"
OAK_ARTICLE = """# Export bookings

To export your bookings to a spreadsheet, open the Oak menu and click Download bookings.
"""


class Brands:
    def __init__(self, office, first, oak):
        self.office, self.accounts = office, {"main": first, "oak": oak}

    def change_oak(self, **changes):
        self.office.restart(mailboxes={"oak": self.office.values["mailboxes"]["oak"] | changes})

    def poll(self, *names):
        for name in names or self.accounts:
            settings = self.office.settings.of_mailbox(name)
            with (
                open_inbox(settings.imap) as inbox,
                closing(Poller(settings, self.office.redis, self.office.waker)) as poller,
            ):
                poller.catch_up(inbox)

    def handle(self, raw, *names):
        """Delivered to these, and read in this order."""
        before = {case.id for case in self.office.cases()}
        for name in names:
            self.accounts[name].deliver(raw)
        self.poll(*names)
        self.office.settle()
        (case,) = (case for case in self.office.cases() if case.id not in before)
        return case


@pytest.fixture
def brands(office, dovecot, tmp_path):
    (articles := tmp_path / "oak").mkdir()
    (articles / "oak-export.md").write_text(OAK_ARTICLE)
    first, oak = dovecot.account(), dovecot.account()
    own = {"address": OAK, "imap_url": oak.url, "name": "Oak", "signature": "Yours, Oak", "docs": articles}
    office.restart(**first.settings, mailboxes={"oak": own})
    (brands := Brands(office, first, oak)).poll()
    return brands


def test_each_answers_as_itself_from_its_own_articles(brands, smtp):
    cases = [brands.handle(make_mail(To=OAK), "oak"), brands.handle(make_mail(), "main")]
    assert [(case.mailbox, case.status) for case in cases] == [("oak", Status.SENT), ("main", Status.SENT)]
    oak, first = smtp.mails
    assert (oak["From"], first["From"]) == (f"Oak <{OAK}>", ADDRESS)
    oak_text, first_text = (mail.get_body(("plain",)).get_content() for mail in smtp.mails)
    assert "Oak menu" in oak_text and "Yours, Oak" in oak_text and "Oak" not in first_text


def test_a_mail_to_both_gets_one_answer_from_the_one_that_it_names_first(brands, smtp):
    case = brands.handle(make_mail(To=OAK, Cc=ADDRESS), "main", "oak")
    assert (case.mailbox, case.status) == ("oak", Status.SENT)
    assert [envelope.mail_from for envelope in smtp.envelopes] == [OAK]


@pytest.mark.parametrize("stricter", [{"mode": "review"}, {"hold_phrases": ["spreadsheet"]}])
def test_a_mail_to_both_is_held_if_either_would_hold_it(brands, smtp, stricter):
    brands.change_oak(**stricter)
    case = brands.handle(make_mail(To=f"{ADDRESS}, {OAK}"), "main", "oak")
    assert (case.mailbox, "oak" in case.holds["other_mailbox"], smtp.mails) == ("main", True, [])
    assert brands.handle(make_mail(sender="tom@customer.example"), "main").status is Status.SENT


def test_one_in_shadow_mode_keeps_no_other_from_sending(brands, office, smtp):
    brands.change_oak(mode="shadow")
    with pytest.raises(Refused, match=r"mode in \[mailboxes.oak\]"):
        office.reviewer().reply(brands.handle(make_mail(To=OAK), "oak"), "Hello")
    office.reviewer().reply(brands.handle(make_mail(UNDOCUMENTED), "main"), "Hello")
    office.settle()
    assert [envelope.mail_from for envelope in smtp.envelopes] == [ADDRESS]


def test_what_one_brand_earns_learns_and_saves_is_not_the_others(brands, office):
    brands.change_oak(mode="review")
    office.reviewer().approve(brands.handle(make_mail(To=OAK), "oak"))
    office.settle()
    learn_from_decisions(office.store, {own.settings.mailbox_name: own.docs for own in office.services.each_mailbox()})
    first, oak = office.settings.each_mailbox()
    assert [row["topic"] for row in overview(office.redis, oak).topics] == ["oak-export.md"]
    assert overview(office.redis, first).topics == []
    lessons = Lessons(office.redis)
    assert [(lesson.gist.mailbox, lesson.articles) for lesson in lessons.each(lessons.ids())] == [
        ("oak", ["oak-export.md"])
    ]
    wording = {"text": "Hold the lock's button for five seconds to pair it.", "questions": [UNDOCUMENTED[1]]}
    saved = AnswerDesk(office.store, oak).add(wording, "ann")
    found = [
        [source.article for source in own.docs.search(UNDOCUMENTED[1]).sources]
        for own in office.services.each_mailbox()
    ]
    assert saved.name not in found[0] and saved.name == found[1][0]


def test_the_same_articles_are_loaded_once(brands, office):
    brands.change_oak(docs=office.values["docs"])
    first, oak = office.services.each_mailbox()
    assert (oak.docs, oak.classifier, oak.model) == (first.docs, first.classifier, first.model)


def test_the_daemon_watches_for_alerts_if_only_a_further_mailbox_wants_them(brands, office):
    assert not _alerting(office.settings, ["beat"])
    brands.change_oak(alert_urls="json://127.0.0.1:9/")
    assert _alerting(office.settings, ["beat"])


def test_alerts_and_status_name_the_mailbox_and_go_to_its_own_channel(brands, office):
    with Webhook() as first, Webhook() as oak:
        office.restart(alert_urls=first.url, outage_seconds=0)
        brands.change_oak(alert_urls=oak.url)
        case = brands.handle(make_mail(OUTAGE, To=OAK), "oak")
        note_pulse(office.redis, "poller@oak", 100, "The login was refused")
        Watch(office.redis, office.settings).tick(time.time())
    report = read_status(office.redis, office.settings)
    assert [check.name for check in report.problems(["imap"])] == ["imap@oak"]
    assert report.about(["main"]).problems(["imap"]) == []
    assert "Intake for oak is down" in oak.titles and f"Case {case.id} (oak, " in str(oak.alerts)
    assert "oak" not in str(first.alerts) and case.id not in str(first.alerts)


def test_the_commands_and_the_page_name_the_mailbox_and_filter_by_it(brands, office, triage):
    office.restart(mode="review")
    oak, first = brands.handle(make_mail(UNDOCUMENTED, To=OAK), "oak"), brands.handle(make_mail(QUESTION), "main")
    for setting, value in triage.values.pop("mailboxes")["oak"].items():
        triage.values[f"mailboxes__oak__{setting}"] = value
    assert [(row["id"], row["mailbox"]) for row in triage.json("list", "--mailbox", OAK)] == [(oak.id, "oak")]
    assert [(row["mailbox"], row["ok"]) for row in triage.json("doctor", "imap")] == [("main", True), ("oak", True)]
    assert "Choose from main, oak" in triage("list", "--mailbox", "elm").stderr
    Reviewers(office.redis).add("Ann", PASSWORD)
    log_in(page := create_app(office.store, office.settings).test_client())
    queue = page.get("/?mailbox=main").text
    assert first.id in queue and oak.id not in queue
    assert "Volume by mailbox" in page.get("/report").text
    assert "Door locks" not in page.get("/report?mailbox=main").text
    assert "/answers/new?mailbox=oak" in page.get("/answers?mailbox=oak").text
