"""What the case page's form can do beyond one decision, without a browser."""

import json
import re
import time
from io import BytesIO

import pytest

from cases.storage.health import note_pulse
from cases.storage.page_address import announce_page
from cases.storage.reviewers import Reviewers
from cases.storage.viewers import note_viewer
from desk.attaching import MAX_BYTES
from tests.desk.web import test_web
from tests.desk.web.test_web import PASSWORD, hidden_fields, log_in, opened
from tests.support.basics import BILLING, QUESTION, make_mail, text_of
from tests.support.webhook import Webhook
from worker.health.alerts.watch import Watch

ann, stranger = test_web.ann, test_web.stranger


def box(page):
    return re.search(r'<textarea id="text".*?>\n(.*?)</textarea>', page.text, re.DOTALL)[1]


def test_a_case_is_kept_open_then_closed_then_written_to_again(office, ann, smtp):
    case = office.handle(make_mail(BILLING))
    steps = [("keep_open", "We are looking into it."), ("send", "Refunded."), ("again", "It takes two days.")]
    statuses = []
    for action, text in steps:
        submit = opened(ann, case)
        assert [submit(action, text=text).status_code for _ in range(2)] == [303, 409]
        statuses.append((case := office.settle(case)).status)
    assert statuses == ["parked", "sent", "sent"]
    assert [text_of(mail).strip() for mail in smtp.mails] == [text for _, text in steps]


def test_a_rejected_case_is_reopened_snoozed_and_assigned(office, ann):
    case = office.handle(make_mail(BILLING))
    opened(ann, case)("reject")
    opened(ann, case)("reopen")
    assert office.settle(case).draft == case.draft
    opened(ann, case)("", snooze="tomorrow", zone="Asia/Tokyo")
    opened(ann, case)("", assign="ann")
    page = ann.get(f"/cases/{case.id}").text
    assert re.search(r'Snoozed until <time datetime="[\d-]+T00:00:00', page) and "Assigned to you" in page
    assert office.store.needing_person_ids() == []
    opened(ann, case)("end_snooze")
    assert office.store.needing_person_ids() == [case.id]


def test_a_note_stands_between_the_mails_and_is_never_sent(office, ann, smtp):
    case = office.handle(make_mail(BILLING))
    assert opened(ann, case)("send", internal="A difficult customer").status_code == 409
    opened(ann, case)("note", internal="A difficult customer")
    time.sleep(1)  # times are stored in whole seconds
    case = office.handle(make_mail(("Re: Charged twice", "It was three times."), In_Reply_To=case.mail.message_id))
    assert re.search("same invoice.*A difficult customer.*three times", ann.get(f"/cases/{case.id}").text, re.DOTALL)
    opened(ann, case)("send", text="Refunded.")
    office.settle()
    assert len(smtp.mails) == 1 and "difficult" not in str(smtp.mails[0])


def test_someone_in_cc_can_be_copied_after_a_follow_up_that_omits_them(office, ann, smtp):
    case = office.handle(make_mail(BILLING, Cc="tom@customer.example"))
    case = office.handle(make_mail(("Re: Charged twice", "Any news?"), In_Reply_To=case.mail.message_id))
    assert "Also to tom@customer.example" in ann.get(f"/cases/{case.id}").text
    opened(ann, case)("send", text="Refunded.", to_all="on")
    office.settle()
    assert smtp.envelopes[0].rcpt_tos == ["maya@customer.example", "tom@customer.example"]


def test_a_case_links_to_the_same_customers_others(office, ann):
    earlier, _ = (office.handle(make_mail(QUESTION, f"{name}@customer.example")) for name in ("maya", "tom"))
    page = ann.get(f"/cases/{office.handle(make_mail(BILLING)).id}").text
    assert re.findall(r'<li><a href="/cases/(\w+)">Exporting', page) == [earlier.id]


def test_a_blank_reply_starts_with_a_greeting_which_alone_is_not_sent(office, ann):
    case = office.handle(make_mail(QUESTION))
    frame = box(page := ann.get(f"/cases/{case.id}"))
    assert frame.startswith("Hello Maya,") and "Approve and send" not in page.text
    assert "only a greeting" in opened(ann, case)("again", text=frame, again="1").text
    assert len(office.settle(case).replies) == 1


def test_files_past_the_limit_send_nothing_and_the_text_is_kept(office, ann):
    case = office.handle(make_mail(BILLING))
    answer = opened(ann, case)("send", text="My careful words", files=(BytesIO(bytes(MAX_BYTES + 1)), "film.mp4"))
    assert "at most 20 files and 10 MB" in answer.text and box(answer) == "My careful words"
    assert office.settle(case).status == "parked"


@pytest.mark.parametrize("path", ["/", "/report", "/answers", "/autonomy", "/cases/unknown"])
def test_every_page_says_what_is_down(office, ann, path):
    for part in ("smtp", "model"):
        note_pulse(office.redis, part, 600, "Connection refused")
    page = ann.get(path).text
    assert "Sending is down" in page and "The model is down" in page


def test_a_refusal_names_no_command_and_no_time_in_utc(office, ann):
    submit = opened(ann, case := office.handle(make_mail(BILLING)))
    office.reviewer("bob").reject(case)
    refusal = re.search(r'class="banner bad"[^>]*>(.*?)</p>', submit("send").text)[1]
    assert "bob rejected" in refusal and "triage" not in refusal and "UTC" not in refusal


def test_after_logins_in_two_tabs_the_first_can_log_out(stranger):
    form = hidden_fields(stranger.get("/login")) | {"name": "ann", "password": PASSWORD}
    stranger.post("/login", data=form)
    first_tab = hidden_fields(stranger.get("/"))
    stranger.post("/login", data=form)
    session = stranger.get_cookie("triage_session").value
    assert stranger.post("/logout", data=first_tab).status_code == 303
    stranger.set_cookie("triage_session", session)
    assert stranger.get("/").status_code == 302


def test_links_in_alerts_lead_to_where_the_page_is_served(office):
    with Webhook() as hook:
        office.restart(alert_urls=hook.url)
        announce_page(office.redis, "http://127.0.0.1:9025/")
        case = office.handle(make_mail(BILLING))
        Watch(office.redis, office.settings).tick(time.time())
    assert f"http://127.0.0.1:9025/cases/{case.id}" in str(hook.alerts)


def test_the_command_searches_the_articles_too(office, triage):
    found = triage("articles", "download", "my", "invoices", "--json").stdout.splitlines()
    assert json.loads(found[0])["title"] == "Invoices and charges"


def test_a_new_password_lifts_a_lock_out(office, stranger):
    assert [log_in(stranger, password="wrong").status_code for _ in range(6)][-1] == 429
    Reviewers(office.redis).add("ann", "another password", replace=True)
    assert log_in(stranger, password="another password").status_code == 303


def test_a_typed_reply_is_not_lost_when_its_resend_meets_a_follow_up(office, ann, smtp):
    smtp.at_data = ["cut"]
    case = office.handle(make_mail(BILLING, Message_ID="<first@customer.example>"))
    opened(ann, case)("send", text="My careful words")
    assert office.settle(case).status == "unconfirmed"
    case = office.handle(make_mail(("Re: my mail", "Any news?"), In_Reply_To="<first@customer.example>"))
    assert opened(ann, case)("resend").status_code == 303
    assert (office.settle(case).status, len(smtp.mails)) == ("parked", 1)
    assert "My careful words" in ann.get(f"/cases/{case.id}").text


def test_the_command_says_who_has_the_case_open_on_the_page(office, triage):
    case = office.handle(make_mail(BILLING))
    note_viewer(office.redis, case.id, "bob")
    assert triage.json("show", case.id)[0]["viewers"] == ["bob"]
    assert "bob has this case open" in triage("show", case.id).stdout


def test_the_notice_of_a_change_names_its_cause_and_not_our_step_after_it(office, ann):
    case = office.handle(make_mail(BILLING))

    def notice_after(change):
        watched = re.search(r'data-watch="(.*?)"', ann.get(f"/cases/{case.id}").text)[1]
        change(office.store.get(case.id))
        office.settle()
        return ann.get(watched).json["what"]

    follow_up = make_mail(BILLING, In_Reply_To=case.mail.message_id)
    assert notice_after(lambda _: office.receive(follow_up)) == "the customer has written"
    assert notice_after(office.reviewer("bob").approve) == "bob: approved"
