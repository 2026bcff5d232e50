"""The first start on a large mailbox, and a search of it, on a private Dovecot.

python -m bench.scale.first_start [MAILS]
"""

import argparse
import os
import tempfile
import time
from contextlib import closing, contextmanager
from datetime import date
from pathlib import Path

import trustme

from mail.transport.inbox import open_inbox
from tests.support.basics import ADDRESS, make_mail
from tests.support.dovecot import Dovecot
from tests.support.office import RecordingWaker
from tests.support.redis_server import RedisServer
from worker.intake.poller import Poller
from worker.setup.settings_file import validated

YEAR = 365 * 86_400


def fill(account, count):
    """Straight into the maildir, which is far quicker than IMAP. The mail is spread over the past year."""
    with account.opened():
        folder = account.server.folder / "mail" / account.user / "cur"
    started = time.time() - YEAR
    for number in range(count):
        raw, came = make_mail((f"Mail {number}", "Hello")), int(started + YEAR * number / count)
        path = folder / f"{came}.M{number}.bench,S={len(raw)}:2,S"
        path.write_bytes(raw)
        os.utime(path, (came, came))


@contextmanager
def timed(what):
    started = time.monotonic()
    yield
    print(f"{what}: {time.monotonic() - started:.1f} s", flush=True)


def main(count):
    certificate = trustme.CA().issue_cert("127.0.0.1")
    with tempfile.TemporaryDirectory() as home, RedisServer(Path(home)) as redis, Dovecot(certificate) as server:
        fill(account := server.account(), count)
        with timed("Dovecot indexes the folder, as a server in use has already"), account.opened():
            pass
        settings, waker = validated({"home": home, "address": ADDRESS, **account.settings}), RecordingWaker()
        with closing(Poller(settings, redis.client, waker)) as poller, open_inbox(settings.imap) as inbox:
            with timed(f"First start on {count:,} mails"):
                poller.catch_up(inbox)
            with timed("The next mail"):
                account.deliver(make_mail())
                poller.catch_up(inbox)
            with timed("A search that finds them all, as for --since"):
                found = inbox.uids_since(date(2000, 1, 1))
        print(f"Cases: {len(waker.cases)}. Found: {len(found):,}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("mails", type=int, nargs="?", default=160_000)
    main(parser.parse_args().mails)
