"""The store or the mailbox goes back in time. These strike after the verdict, since they erase what it rests on."""

import shutil
import signal
import time
from contextlib import suppress
from email import message_from_bytes

from bench.drill.site import descendants, signal_all
from cases.model import IN_PROGRESS, Status


def keep_older_file(site):
    def copied():
        with suppress(OSError):  # Redis was rewriting it
            return shutil.copytree(site.folder / "appendonlydir", site.folder / "older", dirs_exist_ok=True)

    site.until("a copy of Redis's file", copied)


def _replace_store(site, older):
    """As a team would: stop everything, put back what there is, and start with --since."""
    for command in site.commands.values():
        signal_all([command, *descendants(command)], signal.SIGKILL)
    site.redis.__exit__()
    shutil.rmtree(site.folder / "appendonlydir")
    if older:
        shutil.copytree(older, site.folder / "appendonlydir")
    site.redis.__enter__()
    for name in site.commands:
        site.commands[name] = site.start(name, *(["--since", "2000-01-01"] if name == "poller" else []))


def redis_rolled_back(site):
    _replace_store(site, site.folder / "older")


def redis_lost(site):
    _replace_store(site, None)


def imap_restored(site):
    """With its UIDVALIDITY, so the next mails get UIDs that the poller has passed."""
    inbox = site.account.server.folder / "mail" / site.account.user
    uids, before = (inbox / "dovecot-uidlist").read_bytes(), {path.name.partition(":")[0] for path in _mails(inbox)}
    gone = [site.deliver(site.question()) for _ in range(2)]
    site.until("the mail to be answered", lambda: all(site.smtp.arrivals[letter.sender] for letter in gone))
    site.vanished.update(letter.sender for letter in gone)
    with site.imap.dropping():
        site.account.server.stop()
        for path in (*_mails(inbox), *inbox.glob("dovecot.index*"), *inbox.glob("dovecot.list.index*")):
            if path.name.partition(":")[0] not in before:
                path.unlink()
        (inbox / "dovecot-uidlist").write_bytes(uids)
        site.account.server.start()
        for _ in range(3):
            site.deliver(site.question())


def _mails(inbox):
    return [*(inbox / "new").iterdir(), *(inbox / "cur").iterdir()]


SETBACKS = {strike.__name__: strike for strike in (imap_restored, redis_rolled_back, redis_lost)}


def problems_after(kind, site):
    """No reviewer is at work. Each mail must be stored, and nobody may get a reply again or one that was held."""
    _until_at_rest(site, lambda: not site.store.with_unfiled_replies())
    filed = {message_from_bytes(raw)["Message-ID"].strip() for _, raw in site.account.contents("Sent")}
    before = {sender: list(arrivals) for sender, arrivals in site.smtp.arrivals.items()}
    SETBACKS[kind](site)
    last = site.deliver(site.question())
    _until_at_rest(site, lambda: site.case_of(last))
    site.until_a_question_is_answered()
    stored = {mail.sender for case in site.store.with_status(*Status) for mail in case.mails}
    for sender, letter in site.letters.items():
        earlier = before.get(sender, [])
        new = site.smtp.arrivals[sender][len(earlier) :]
        if sender not in stored and sender not in site.vanished:
            yield f"{kind}: the mail of {sender} is not stored."
        # Of a reply that is not in Sent, nothing is left to tell.
        if len(new) > (0 if any(arrival.message_id in filed for arrival in earlier) else 1):
            yield f"{kind}: {sender} got a reply twice."
        if letter.must_be_held and sender not in site.vanished and any(arrival.automatic for arrival in new):
            yield f"{kind}: the held mail of {sender} went out undecided."


def _until_at_rest(site, also):
    def figures():
        return site.until("Redis to answer", site.store.counts)

    while True:  # for as long as it moves, since the time grows with the mailbox
        seen = figures()
        if not any(map(seen.get, IN_PROGRESS)) and also():
            return
        site.until(
            "the cases to come to rest",
            lambda seen=seen: figures() != seen or (not any(map(seen.get, IN_PROGRESS)) and also()),
        )
        time.sleep(0.2)
