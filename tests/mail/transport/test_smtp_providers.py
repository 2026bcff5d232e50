"""The outbox against servers that answer as Gmail, Outlook, Amazon SES and a strict Postfix do."""

import socket
import time
from dataclasses import replace
from unittest.mock import Mock

import pytest

from cases.errors import NeedsPerson, Postponed, Refused, SettingsError, TimedOut
from cases.model import Case, Mail
from cases.storage import keys
from cases.storage.reviewers import Reviewers
from desk.terminal import print_case
from desk.web.app import create_app
from mail.compose import compose_reply
from mail.transport.back_off import AFTER_SILENCE, LOGINS_A_MINUTE, BackOff
from mail.transport.outbox import OutcomeUnknown, SmtpOutbox, SmtpUnavailable
from mail.transport.providers import ids_given
from mail.transport.server import MailServer
from tests.desk.web.test_web import PASSWORD, log_in, opened
from tests.support.basics import ADDRESS, BILLING, make_mail
from tests.support.smtp_sink import LoginSink, SmtpSink
from worker.setup.settings_file import validated
from worker.upkeep.forgetting import forget

pytestmark = pytest.mark.filterwarnings("ignore:Requiring AUTH", "ignore:Session.login_data")

MAYA, BOB, EVE = "maya@customer.example", "bob@customer.example", "eve@customer.example"
SES_ID = "0102018c1a2b3c4d-11111111-2222-4333-8444-555555555555-000000"
OUTLOOK_ID = "<AM0PR01MB1@AM0PR01MB1.eurprd01.prod.outlook.com>"
TOO_MANY_LOGINS = "454 4.7.0 Too many login attempts, please try again later. - gsmtp"


def send(outbox, to=MAYA, text="Hello"):
    case, handover = Case(mails=[Mail(key="k", reply_to=to)]), Mock()
    outbox.send(compose_reply(case, text, address=ADDRESS, name="Support", automatic=False), handover)
    return [call[0] for call in handover.method_calls]


@pytest.fixture
def gmail():
    with LoginSink() as sink:
        yield sink


@pytest.fixture
def worker(gmail, redis_server):
    return lambda user="me": SmtpOutbox(replace(gmail.server, user=user), redis_server.client)


@pytest.mark.parametrize(
    ("answer", "known_as"),
    [
        (f"250 2.0.0 OK {OUTLOOK_ID} [Hostname=AM0PR01MB1.eurprd01.prod.outlook.com]", [OUTLOOK_ID]),
        (f"250 Ok {SES_ID}", [f"<{SES_ID}@email.amazonses.com>"]),
        (f"250 2.0.0 Ok: queued as 4Xk1 for <{MAYA}>", []),
    ],
)
def test_the_id_that_a_provider_gives_is_kept_and_ours_is_in_references(office, smtp, answer, known_as):
    smtp.at_data = [answer]
    [reply] = office.handle(make_mail()).replies
    assert reply.known_as == known_as and smtp.mails[0]["References"].split()[-1] == reply.message_id


def test_an_id_from_ses_has_its_region():
    assert f"<{SES_ID}@eu-west-1.amazonses.com>" in ids_given(f"Ok {SES_ID}", "email-smtp.eu-west-1.amazonaws.com")


@pytest.mark.parametrize(
    ("host_name", "setting", "greeting"),
    [
        ("25aea30808b2", "", "example.com"),
        ("anns-laptop.local", "", "example.com"),
        ("box.example.net", "", "box.example.net"),
        ("box.example.net", "out.example.org", "out.example.org"),
    ],
)
def test_we_greet_with_a_full_name(values, smtp, monkeypatch, host_name, setting, greeting):
    monkeypatch.setattr(socket, "gethostname", lambda: host_name)
    send(SmtpOutbox(validated(values | {"address": "support@example.com", "ehlo_name": setting}).smtp))
    assert smtp.greetings == [greeting]


def test_a_wrong_ehlo_name_is_named(values):
    with pytest.raises(SettingsError, match="TRIAGE_EHLO_NAME"):
        validated(values | {"ehlo_name": "my machine"})


def test_smtputf8_goes_with_8bitmime(smtp):
    send(SmtpOutbox(MailServer.from_url(smtp.url, "smtp")), "jürgen@customer.example")
    assert sorted(smtp.envelopes[0].mail_options) == ["BODY=8BITMIME", "SMTPUTF8"]


def test_one_login_serves_many_replies_and_outlasts_a_bad_address(gmail, worker):
    outbox, gmail.at_rcpt = worker(), ["550 5.1.1 No such user"]
    with pytest.raises(NeedsPerson, match="No such user"):
        send(outbox, BOB)
    for _ in range(30):
        send(outbox)
    assert (gmail.logins, [envelope.rcpt_tos for envelope in gmail.envelopes]) == (1, [[MAYA]] * 30)


@pytest.mark.parametrize("fate", ["closed", "said goodbye", "silent", "login lapsed"])
def test_a_stale_connection_is_replaced_before_anything_is_claimed(gmail, worker, monkeypatch, fate):
    monkeypatch.setattr("mail.transport.smtp_connection.CHECK_TIMEOUT", 0.05)
    send(outbox := worker())
    gmail.to_each_connection(
        {
            "closed": lambda smtp: smtp.transport.abort(),
            "said goodbye": lambda smtp: smtp.transport.write(b"421 4.4.2 Timeout - closing connection\r\n"),
            "silent": lambda smtp: smtp.transport.pause_reading(),
            "login lapsed": lambda smtp: setattr(smtp.session, "authenticated", False),
        }[fate]
    )
    assert (send(outbox), gmail.logins, len(gmail.envelopes)) == (["claim", "accepted"], 2, 2)


def test_a_connection_that_ends_at_data_is_in_doubt_only_if_the_mail_had_left(gmail, worker):
    send(outbox := worker())
    gmail.at_data = ["cut"]
    with pytest.raises(OutcomeUnknown):
        send(outbox)
    send(outbox)

    async def hang_up(_):
        gmail.connections[-1].transport.abort()

    gmail.to_each_connection(lambda smtp: smtp._smtp_methods.update(DATA=hang_up))
    outgoing = compose_reply(
        Case(mails=[Mail(key="k", reply_to=MAYA)]), "Hi", address=ADDRESS, name="", automatic=False
    )
    with pytest.raises(SmtpUnavailable):
        outbox.send(outgoing, handover := Mock())
    assert handover.declined.called and len(gmail.envelopes) == 3


def test_too_many_logins_stop_all_workers_of_that_login_and_no_other(gmail, worker, redis_server):
    send(logged_in := worker())
    gmail.at_login = [TOO_MANY_LOGINS]
    with pytest.raises(SmtpUnavailable, match="454"):
        send(worker())
    for _ in range(5):
        with pytest.raises(TimedOut, match="Too many login attempts"):
            send(worker())
    assert gmail.logins == 2
    send(logged_in)
    send(worker("billing"))
    redis_server.client.delete(min(redis_server.client.keys(keys.mail_server("*")), key=len))  # the wait ends
    send(worker())
    send(worker())
    assert len(gmail.envelopes) == 5


def test_logins_are_paced_among_workers(gmail, worker):
    with pytest.raises(Postponed):
        for _ in range(LOGINS_A_MINUTE + 1):
            send(worker())
    assert gmail.logins == len(gmail.envelopes) == LOGINS_A_MINUTE


def test_waiting_replies_share_one_timeout_and_reach_a_person_with_its_reason(office, monkeypatch):
    monkeypatch.setattr("mail.transport.outbox.SETUP_TIMEOUT", 0.05)
    monkeypatch.setattr("mail.transport.outbox.AFTER_SILENCE", (60, 60))  # however slowly this test runs
    with socket.create_server(("127.0.0.1", 0)) as silent:
        office.restart(smtp_url=f"smtp://127.0.0.1:{silent.getsockname()[1]}", retry_seconds=0.001)
        cases = [office.handle(make_mail(sender=f"c{number}@customer.example")) for number in range(4)]
        time.sleep(office.settings.retry_seconds)
        for case in cases:
            office.store.update(case.id, lambda case: setattr(case, "wake_at", 1.0))
        cases = [office.settle(case) for case in cases]
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()
    assert all(case.status == "parked" and "timed out" in case.holds["send_failed"] for case in cases)


def test_security_defaults_are_named_as_the_cause(gmail):
    gmail.at_login = [
        "535 5.7.139 Authentication unsuccessful, SmtpClientAuthentication is disabled for the Tenant."
    ] * 2
    with pytest.raises(NeedsPerson, match=r"Security defaults.*microsoft-365\.md"):
        SmtpOutbox(gmail.server).check()


def reply_to_all(office, copies=(BOB, EVE)):
    case = office.handle(make_mail(BILLING, Cc=", ".join(copies)))
    office.reviewer().reply(case, "We have refunded it.", to_all=True)
    return office.settle(case)


@pytest.mark.parametrize(
    ("answer", "refused"),
    [
        ("550 5.1.1 No such user", [BOB]),
        ("452 4.2.2 The mailbox is full", [BOB]),
        ("452 4.5.3 Too many recipients", [BOB, EVE]),
    ],
)
def test_a_refused_copy_does_not_keep_the_reply_from_the_customer(office, smtp, answer, refused):
    smtp.at_rcpt = [None, answer]
    case = reply_to_all(office)
    reached = [to for to in (MAYA, BOB, EVE) if to not in refused]
    assert [envelope.rcpt_tos for envelope in smtp.envelopes] == [reached] == [case.replies[0].to]
    assert case.status == "sent" and case.replies[0].refused == dict.fromkeys(refused, answer)
    assert office.store.needing_person_ids() == [case.id]


def test_a_refused_copy_is_shown_until_it_is_seen_and_is_never_sent_again(office, smtp, capsys):
    smtp.at_rcpt = [None, "550 5.1.1 No such user"]
    case = reply_to_all(office)
    print_case(case, audit=False)
    assert f"{BOB}: 550" in (shown := " ".join(capsys.readouterr().out.split())) and "--sent" in shown
    for again in (office.reviewer().approve, lambda case: office.reviewer().resolve(case, was_sent=False)):
        with pytest.raises(Refused):
            again(case)
    Reviewers(office.redis).add("Ann", PASSWORD)
    log_in(client := create_app(office.store, office.settings).test_client())
    assert "someone in Cc does not" in client.get("/").text
    assert f"{BOB}: 550" in (page := client.get(f"/cases/{case.id}").text) and 'value="send"' not in page
    opened(client, case)("sent")
    assert (office.settle(case).status, office.store.needing_person_ids(), len(smtp.envelopes)) == ("sent", [], 1)
    forget(office.redis, office.settings, BOB)
    assert BOB not in office.store.get(case.id).model_dump_json()


def test_a_copy_that_needs_smtputf8_is_left_out_where_there_is_none(office):
    with SmtpSink(enable_SMTPUTF8=False) as sink:
        office.restart(smtp_url=sink.url)
        case = reply_to_all(office, ["zoë@customer.example", BOB])
    assert sink.envelopes[0].rcpt_tos == [MAYA, BOB] and "zoë@" in case.holds["copy_refused"]


def test_a_refused_customer_parks_the_case_and_no_copy_goes_out(office, smtp):
    smtp.at_rcpt = ["550 5.1.1 No such user"]
    case = reply_to_all(office)
    assert (case.status, case.replies, smtp.envelopes) == ("parked", [], []) and MAYA in case.holds["send_failed"]


def test_one_silence_that_two_workers_meet_is_one_wait_and_others_learn_when_it_ends(redis_server):
    server = MailServer.from_url("smtp://127.0.0.1:25", "smtp")
    first, second, third = (BackOff(redis_server.client, server) for _ in range(3))
    for worker in (first, second):
        worker.require_turn(20)
    for worker in (first, second):
        worker.begin("It is silent.", AFTER_SILENCE)
    with pytest.raises(TimedOut) as turned_away:
        third.require_turn(20)
    assert 0 < turned_away.value.worth_a_try_in <= AFTER_SILENCE[0]
