import time

import pytest

from cases.storage.health import read_pulse
from mail.transport.imap_session import InboxError, Throttled
from mail.transport.inbox import open_inbox
from tests.support.basics import make_mail
from tests.support.odd_imap import THROTTLED
from worker.intake import poller as polling


@pytest.mark.parametrize("answer", [THROTTLED.format(5), "NO [UNAVAILABLE] Later", "NO Broken"])
def test_a_server_that_hands_over_nothing_gets_no_mail_blamed(odd, read, office, account, parser, answer):
    read()
    account.deliver(make_mail(("a", "Hello")), make_mail(("b", "Hello")))
    poller, odd.fetch_answer = polling.Poller(office.settings, office.redis, office.waker, parser=parser), answer
    for _ in range(5):
        with pytest.raises(InboxError) as raised, open_inbox(office.settings.imap) as inbox:
            poller.catch_up(inbox)
    assert isinstance(raised.value, Throttled) == (answer != "NO Broken") and office.cases() == []
    odd.fetch_answer = ""
    assert read() == ["a", "b"]


def test_the_poller_waits_as_long_as_it_is_asked_to_and_so_do_the_workers(
    odd, read, office, account, parser, smtp, monkeypatch
):
    read()
    account.deliver(make_mail())
    read()
    odd.fetch_answer, waits = THROTTLED.format(299_910), []

    def sleep(seconds):
        waits.append(seconds)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(time, "sleep", sleep)
        polling.Poller(office.settings, office.redis, office.waker, parser=parser).run()
    assert waits == [299.91] and "throttled" in read_pulse(office.redis, "poller").problem

    odd.fetch_answer, asked = "", len(odd.commands)
    case = office.settle(office.cases()[0])
    assert (case.status, len(odd.commands), smtp.mails) == ("sending", asked, [])
    office.skip_back_off(case)
    assert office.settle(case).status == "sent"


def test_new_mail_is_fetched_in_batches(odd, read, account):
    read()
    account.deliver(*(make_mail((f"{n}", "Hello"), f"c{n}@customer.example") for n in range(25)))
    assert len(read()) == 25 and sum(b"BODY.PEEK[]<0.262144>" in command for command in odd.commands) == 2
