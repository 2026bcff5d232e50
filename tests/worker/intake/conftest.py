from contextlib import closing

import pytest

from mail.reading.addressing import Ours
from mail.reading.isolated import IsolatedParser
from mail.transport.inbox import open_inbox
from tests.support.odd_imap import OddImap
from worker.intake.poller import Poller


@pytest.fixture(scope="session")
def parser():
    with closing(IsolatedParser(Ours())) as shared:
        yield shared


@pytest.fixture
def read(office, account, parser):
    """One round of a new poller on `account`, which starts no parser of its own. Gives the cases' subjects."""
    office.restart(**account.settings)

    def once(since=None, mailbox="main"):
        settings = office.settings.of_mailbox(mailbox)
        with open_inbox(settings.imap) as inbox:
            Poller(settings, office.redis, office.waker, since, parser).catch_up(inbox)
        return sorted(case.mail.subject for case in office.cases())

    return once


@pytest.fixture
def odd(read, office, account):
    with OddImap(account) as relay:
        office.restart(**relay.settings)
        yield relay
