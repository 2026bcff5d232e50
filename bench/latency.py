"""Seconds from a mail's arrival in IMAP to its being listed with its holds, through the real daemon and Dovecot.

An outage report is timed when all is calm, right behind a flood, while new articles are indexed, and while a silent
SMTP server has approved replies waiting. The model is scripted.

With --drafts, a billing mail is timed instead, after fifty drafts were queued. They wait behind a scripted model that
never answers, or with --model a real one writes them on the same cores meanwhile.

python -m bench.latency [--rounds 5] [--drafts] [--model hf:OWNER/NAME]
"""

import argparse
import asyncio
import os
import shutil
import statistics
import tempfile
import time
from contextlib import ExitStack, suppress
from itertools import count, islice
from pathlib import Path

import platformdirs
import psutil
import trustme

from backends.knowledge import indexer
from bench.scale.mails import stream
from cases.conversation import link
from cases.model import IN_PROGRESS
from cases.storage.connection import connect
from cases.storage.store import CaseStore
from desk.actions import Reviewer
from embedded import sample
from embedded.redis_server import EmbeddedRedis
from tests.support.basics import ADDRESS, BILLING, OUTAGE, QUESTION, eventually, make_mail
from tests.support.command import Command, family
from tests.support.dovecot import Dovecot
from tests.support.scripted_ollama import ScriptedOllama
from tests.support.smtp_sink import SmtpSink
from worker.setup.settings_file import validated

QUEUED, TIMED = 50, 40
FLOOD, APPROVED, NEW_ARTICLES = 150, 6, 2000


class Server(SmtpSink):
    silent = False

    async def handle_MAIL(self, server, session, envelope, address, options):
        while self.silent:
            await asyncio.sleep(0.1)
        envelope.mail_from = address
        return "250 OK"


class Stopwatch:
    def __init__(self, store, client):
        self.store, self.client, self._numbers = store, client, count()

    def listed(self, content):
        """The seconds that it took, and the case."""
        number = next(self._numbers)
        sender, message_id = f"timed{number}@x.example", f"<timed{number}@x.example>"
        raw = make_mail((content[0], f"This is account {number}. {content[1]}"), sender, Message_ID=message_id)
        started = time.monotonic()
        self.client.append("INBOX", raw)
        while not (cases := [case for case in self.store.linked([link(sender, message_id)]) if case.needs_person]):
            if time.monotonic() > started + 600:
                raise SystemExit("A mail was not listed within ten minutes.")
            time.sleep(0.02)
        return time.monotonic() - started, cases[0]

    def outages(self, rounds):
        for _ in range(rounds):
            time.sleep(0.7)
            yield self.listed(OUTAGE)[0]

    def rest(self):
        eventually(lambda: not any(map(self.store.counts().get, IN_PROGRESS)), 600)
        time.sleep(2)


def behind_a_flood(watch, rounds):
    ordinary = (raw for _, raw in stream(FLOOD * rounds))
    for _ in range(rounds):
        for raw in islice(ordinary, FLOOD):
            watch.client.append("INBOX", raw)
        yield watch.listed(OUTAGE)[0]
        watch.rest()


def while_indexing(watch, rounds, docs, daemon):
    def indexing():
        with suppress(psutil.Error):
            return any(indexer.__name__ in process.cmdline() for process in family(daemon))

    texts = [path.read_text() for path in sorted(sample.DOCS.glob("*.md"))]
    (new := docs.with_name("new")).mkdir()
    for number in range(NEW_ARTICLES):  # the title goes into each passage, so none has been embedded before
        (new / f"studio-{number}.md").write_text(texts[number % len(texts)].replace("# ", f"# Studio {number}: ", 1))
    new.rename(docs / "new")
    eventually(indexing, 60)
    yield from watch.outages(rounds)
    if not indexing():
        raise SystemExit("The indexing ended before the last round. Raise NEW_ARTICLES.")


def with_smtp_silent(watch, rounds, smtp, reviewer):
    held = [watch.listed(BILLING)[1] for _ in range(APPROVED)]
    watch.rest()
    smtp.silent = True
    for case in held:
        reviewer.reply(watch.store.get(case.id), "We have refunded it.")
    yield from watch.outages(rounds)
    smtp.silent = False
    watch.rest()


def time_outages(triage, daemon, watch, smtp, rounds):
    watch.listed(OUTAGE)  # the workers are loading
    watch.rest()
    settings = validated(triage.values | {"redis_url": EmbeddedRedis(triage.values["home"]).url})
    situations = {
        "calm": watch.outages(rounds * 2),
        f"behind {FLOOD} mails": behind_a_flood(watch, rounds),
        "with SMTP silent": with_smtp_silent(watch, rounds, smtp, Reviewer(watch.store, settings, "ann")),
        "during indexing": while_indexing(watch, rounds, triage.values["docs"], daemon),
    }
    calm = None
    for name, timing in situations.items():
        median = statistics.median(seconds := list(timing))
        calm = calm or median
        print(
            f"{name:18} median {median:.2f} s ({median / calm:.1f} times calm), most {max(seconds):.2f} s", flush=True
        )


def time_behind_drafts(account, watch):
    store = watch.store
    questions = [(QUESTION[0], f"I run studio {n}. {QUESTION[1]}") for n in range(QUEUED + 20)]
    account.deliver(*(make_mail(content, f"q{n}@x.example") for n, content in enumerate(questions)))
    eventually(lambda: not store.due(float("inf"), 1) and len(store.model_queue(999)) >= QUEUED, 300)
    seconds = []
    for _ in range(TIMED):
        seconds.append(watch.listed(BILLING)[0])
        time.sleep(0.7)
    median, p95 = statistics.median(seconds), statistics.quantiles(seconds, n=20, method="inclusive")[-1]
    waiting = len(store.model_queue(999))
    print(f"{TIMED} mails: median {median:.2f} s, p95 {p95:.2f} s, most {max(seconds):.2f} s; {waiting} drafts wait")


def cache_without_embeddings(folder):
    """The user's models, but none of the passages that an earlier run has embedded."""
    (own := folder / "cache" / "support-triage").mkdir(parents=True)
    for path in platformdirs.user_cache_path("support-triage").iterdir():
        if not path.name.startswith("embeddings."):
            (own / path.name).symlink_to(path)
    return str(own.parent)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--drafts", action="store_true")
    parser.add_argument("--model")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        account = stack.enter_context(Dovecot(trustme.CA().issue_cert("127.0.0.1"))).account()
        smtp, ollama = stack.enter_context(Server()), stack.enter_context(ScriptedOllama())
        values = {"home": folder / "home", "address": ADDRESS, "smtp_url": smtp.url, "model_timeout": 800}
        values |= {"docs": shutil.copytree(sample.DOCS, folder / "docs"), "auto_replies_per_hour": 10**6}
        values |= account.settings | ({"model": options.model} if options.model else ollama.settings)
        triage = stack.enter_context(Command(folder, values | {"settle_seconds": 0}))
        stack.callback(triage.log.write_text, "")
        triage("pull").check_returncode()
        behind_drafts = options.drafts or options.model
        if not behind_drafts:
            os.environ["XDG_CACHE_HOME"] = cache_without_embeddings(folder)
        daemon = triage.start("run")
        triage.wait_for_log("First start")
        watch = Stopwatch(CaseStore(connect(EmbeddedRedis(values["home"]).url)), stack.enter_context(account.client()))
        if behind_drafts:
            ollama.answer = lambda request: None
            time_behind_drafts(account, watch)
        else:
            time_outages(triage, daemon, watch, smtp, options.rounds)
        daemon.terminate()
        daemon.wait(60)


if __name__ == "__main__":
    main()
