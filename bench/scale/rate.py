"""Mails a second from Dovecot through the real daemon to SMTP, with a scripted model, and through the bare skeleton.

All mails land in the inbox at once, moved there from another folder. The time runs from then to the last one's outcome.

python -m bench.scale.rate [MAILS...]
"""

import argparse
import itertools
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import trustme

from bench.scale import skeleton
from bench.scale.mails import stream
from cases.model import IN_PROGRESS
from cases.storage.store import CaseStore
from embedded import sample
from tests.support.basics import ADDRESS
from tests.support.command import Command, family
from tests.support.dovecot import Dovecot
from tests.support.redis_server import RedisServer
from tests.support.scripted_ollama import ScriptedOllama
from tests.support.smtp_sink import SmtpSink
from worker import queues
from worker.setup.settings_file import validated

WARM_UP = 60


def timed(account, count, is_done, meanwhile=lambda: None):
    """Mails a second, after a warm-up. `is_done` is told how many mails there have been."""
    turns = itertools.count()
    with account.client() as client:
        client.create_folder("Waiting")
        for mails, total in ((stream(WARM_UP, seed=1), WARM_UP), (stream(count), WARM_UP + count)):
            for kind, raw in mails:
                client.append("Waiting", f"{skeleton.KIND}: {kind}\r\n".encode() + raw)
            client.select_folder("Waiting")
            started, cpu = time.monotonic(), cpu_by_part()
            client.move("1:*", "INBOX")
            while not is_done(total):
                if time.monotonic() > started + 600 + count:
                    raise SystemExit("The mail was not worked off.")
                if next(turns) % 8 == 0:
                    meanwhile()
                time.sleep(0.25)
    seconds, spent = time.monotonic() - started, cpu_by_part() - cpu
    each = ", ".join(f"{part} {1000 * used / count:.0f}" for part, used in spent.most_common())
    print(f"  ms of CPU a mail: {1000 * spent.total() / count:.0f} ({each})")
    return count / seconds


def cpu_by_part():
    """Of this process, which is the SMTP server and the model, and of all that it has started."""
    parts = {"fast": "workers", queues.FAST: "workers", "model": "workers", queues.MODEL: "workers", "poller": "poller"}
    parts["mail.reading.isolated"], seconds = "poller", Counter({"servers": time.process_time()})
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            part = next((parts[word] for word in process.cmdline() if word in parts), "servers")
            seconds[part] += sum(process.cpu_times()[:2])
    return seconds


def ours(count, folder, redis, account, smtp):
    with ScriptedOllama() as ollama:
        values = {"home": folder, "address": ADDRESS, "docs": sample.DOCS, "redis_url": redis.url, "smtp_url": smtp.url}
        # These would hold or delay most replies, and so spare us work.
        values |= {"settle_seconds": 0, "auto_replies_per_hour": 10**6, "incident_reporters": 10**6, **ollama.settings}
        store, sizes = CaseStore(redis.client), []

        def is_done(total):
            return sum(number for status, number in store.counts().items() if status not in IN_PROGRESS) >= total

        with Command(folder, values | account.settings) as triage:
            daemon = triage.start("run")
            triage.wait_for_log("First start")

            def note_size():
                with suppress(psutil.Error):
                    sizes.append(max(process.memory_info().rss for process in family(daemon)) >> 20)

            rate = timed(account, count, is_done, note_size)
            triage.log = folder / "nothing to print"
    outcomes = {str(status): number for status, number in store.counts().items() if number}
    quarters = [max(sizes[: max(len(sizes) * quarter // 4, 1)]) for quarter in (1, 2, 3, 4)]
    print(f"  outcomes with the warm-up: {outcomes}\n  largest worker process after each quarter, MB: {quarters}")
    return rate


def bare(count, folder, redis, account, smtp):
    parts = (
        (queues.FAST, validated({}).fast_workers, smtp.port),
        (queues.MODEL, 1, smtp.port),
        ("poller", account.server.port, account.user),
    )
    with ExitStack() as stack:
        for part in parts:
            command = [sys.executable, "-W", "ignore", "-m", skeleton.__name__, redis.url, *map(str, part)]
            stack.callback(stack.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL)).terminate)
        return timed(account, count, lambda total: int(redis.client.get(skeleton.DONE) or 0) >= total)


def on_fresh_servers(measure, count):
    with (
        tempfile.TemporaryDirectory() as folder,
        RedisServer(Path(folder)) as redis,
        Dovecot(trustme.CA().issue_cert("127.0.0.1")) as dovecot,
        SmtpSink() as smtp,
    ):
        return measure(count, Path(folder), redis, dovecot.account(), smtp)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mails", type=int, nargs="*", default=[1000, 10_000])
    counts = parser.parse_args().mails
    floor = on_fresh_servers(bare, counts[0])
    print(f"Skeleton, {counts[0]} mails: {floor:.1f} a second", flush=True)
    for count in counts:
        rate = on_fresh_servers(ours, count)
        print(f"Ours, {count} mails: {rate:.1f} a second, {rate / floor:.0%} of the skeleton's", flush=True)


if __name__ == "__main__":
    main()
