import ssl

import pytest
from aiosmtpd.smtp import AuthResult

from cases.errors import NeedsPerson
from cases.model import Case, Mail
from mail.compose import compose_reply
from mail.transport.outbox import SmtpOutbox
from mail.transport.server import MailServer
from tests.support.basics import ADDRESS, BILLING, make_mail, text_of
from tests.support.smtp_sink import SmtpSink


@pytest.fixture
def tls(authority):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    return context


@pytest.mark.parametrize("password", ["s3cret", "pässwörd"])
def test_login_happens_over_verified_tls(tls, ca_file, password):
    def authenticate(server, session, envelope, mechanism, given):
        return AuthResult(success=given.password.decode() == password, handled=False)

    with SmtpSink(tls_context=tls, authenticator=authenticate) as sink:
        url = f"smtp://me@127.0.0.1:{sink.port}"
        SmtpOutbox(MailServer.from_url(url, "smtp", password, ca_file)).check()
        with pytest.raises(NeedsPerson, match="CERTIFICATE_VERIFY_FAILED"):
            SmtpOutbox(MailServer.from_url(url, "smtp", password)).check()
        with pytest.raises(NeedsPerson, match="login: 535"):
            SmtpOutbox(MailServer.from_url(url, "smtp", "wrong", ca_file)).check()


def test_off_loopback_a_server_without_starttls_is_refused(smtp, monkeypatch):
    monkeypatch.setattr("mail.transport.server.is_loopback", lambda host: False)
    with pytest.raises(NeedsPerson, match="STARTTLS"):
        SmtpOutbox(MailServer.from_url(smtp.url, "smtp")).check()


def test_long_message_ids_stay_unencoded_and_the_bytes_are_seven_bit():
    long_id = f"<{'A' * 120}@outlook.example>"
    parent = Case(mails=[Mail(key="k", reply_to="a@bücher.example", subject="Größe", message_id=long_id)])
    outgoing = compose_reply(parent, "Grüße", address=ADDRESS, name="Süpport", automatic=False)
    assert outgoing.raw.isascii() and outgoing.raw.count(long_id.encode()) == 2
    assert outgoing.recipients == ["a@xn--bcher-kva.example"]


def test_a_non_ascii_address_is_sent_to_with_smtputf8_and_parked_without(office, smtp):
    assert office.handle(make_mail(sender="jürgen@customer.example")).status == "sent"
    assert smtp.envelopes[0].rcpt_tos == ["jürgen@customer.example"]
    with SmtpSink(enable_SMTPUTF8=False) as sink:
        office.restart(smtp_url=sink.url)
        assert "non-ASCII" in office.handle(make_mail(sender="zoë@customer.example")).holds["send_failed"]


@pytest.mark.parametrize(
    "refusal",
    [
        "550 5.4.5 Daily user sending limit exceeded.",
        "554 5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceededException",
        "432 4.3.2 Concurrent connections limit exceeded.",
    ],
)
def test_a_reply_refused_for_a_sending_limit_goes_out_later(office, smtp, refusal):
    smtp.at_data = [refusal]
    assert office.handle(make_mail()).status == "sent" and len(smtp.envelopes) == 1


def test_a_limit_that_outlasts_the_retries_parks_the_reviewers_own_text(office, smtp):
    office.restart(retry_seconds=0.001)
    case = office.handle(make_mail(BILLING))
    smtp.at_data = ["550 5.4.5 Daily user sending limit exceeded."] * 50
    office.reviewer().reply(case, "We have refunded it.")
    office.settle()
    office.skip_back_off(case)
    case = office.settle(case)
    assert case.status == "parked" and "5.4.5" in case.holds["send_failed"]
    smtp.at_data.clear()
    office.reviewer().approve(case)
    assert office.settle(case).status == "sent"
    assert ["We have refunded it." in text_of(mail) for mail in smtp.mails] == [True]
