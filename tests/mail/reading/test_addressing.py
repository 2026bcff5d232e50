import pytest

from tests.support.basics import ADDRESS, BILLING, QUESTION, make_mail

MAYA = "maya@customer.example"
GROUP = {"List_Id": "<help.example.com>", "List_Post": "<mailto:help@example.com>", "Precedence": "list"}


@pytest.fixture(autouse=True)
def our_addresses(values):
    values.update(aliases="help@example.com", form_senders="no-reply@forms.example")


@pytest.mark.parametrize(
    "headers",
    [
        {"sender": "no-reply@forms.example", "Reply_To": MAYA},
        {"sender": "'Maya' via Help <help@example.com>", "X_Original_From": MAYA, "Reply_To": MAYA, **GROUP},
        {"Reply_To": "help@example.com", **GROUP},
        {"Reply_To": ADDRESS},
        {"To": "help@example.com", "Cc": "boss@customer.example"},
        {"Authentication_Results": "mx.example.com; dmarc=pass\r\nAuthentication-Results: relay.example; dmarc=fail"},
    ],
    ids=["form", "group rewrites From", "group", "Reply-To is us", "alias and copy", "another's DMARC verdict"],
)
def test_an_automatic_reply_goes_to_the_customer_alone(office, smtp, headers):
    assert office.handle(make_mail(QUESTION, **headers)).status == "sent"
    assert [envelope.rcpt_tos for envelope in smtp.envelopes] == [[MAYA]]


@pytest.mark.parametrize("sender", ["eve@other.example", ADDRESS, "no-reply@unknown-form.example"])
def test_a_different_reply_to_is_honoured_but_held(office, smtp, sender):
    case = office.handle(make_mail(QUESTION, sender, Reply_To=MAYA))
    assert (case.status, smtp.mails) == ("parked", []) and "reply_to_differs" in case.holds
    office.reviewer().approve(case)
    office.settle()
    assert smtp.envelopes[0].rcpt_tos == [MAYA]


@pytest.mark.parametrize(
    "verdict",
    [
        "mx.example.com; spf=pass; dmarc=fail (p=NONE) header.from=customer.example",
        "mx.example.com; dkim=none\r\nAuthentication-Results: mx.example.com; dmarc=fail",
        "mx.example.com; dmarc=fail\r\nAuthentication-Results: mx.example.com; dmarc=pass",
        "spf=fail (sender IP is 192.0.2.1) smtp.mailfrom=x.example; dkim=none;dmarc=fail action=none",
    ],
)
def test_a_dmarc_failure_reported_by_our_server_holds_the_case(office, verdict):
    assert list(office.handle(make_mail(Authentication_Results=verdict)).holds) == ["dmarc_failed"]


def test_two_customers_of_one_form_never_share_a_case(office):
    form = {"sender": "no-reply@forms.example", "References": "<form@forms.example>"}
    cases = [office.handle(make_mail(BILLING, Reply_To=who, **form)) for who in (MAYA, "tom@x.example")]
    assert cases[0].id != cases[1].id


def test_a_reviewer_may_reply_to_all(triage, office, smtp):
    case = office.handle(make_mail(BILLING, To="Help@example.com, boss@customer.example", Cc="support+x@example.com"))
    assert "boss@customer.example" in triage("approve", case.id, "--all").stdout
    office.settle()
    assert smtp.envelopes[0].rcpt_tos == [MAYA, "boss@customer.example"]
