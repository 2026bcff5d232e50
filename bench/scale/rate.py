"""Mails a second through real Celery workers, Redis and SMTP, with a scripted model, and through the bare skeleton.

All mails are queued at once. The time runs from parsing the first to the last one's outcome. IMAP is left out.

python -m bench.scale.rate [MAILS...]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from bench.scale import skeleton
from bench.scale.mails import stream
from cases.model import IN_PROGRESS
from cases.storage.store import CaseStore
from embedded import sample
from mail.reading.parse import parse_mail
from tests.support.basics import ADDRESS, eventually
from tests.support.command import Command, family
from tests.support.redis_server import RedisServer
from tests.support.scripted_ollama import ScriptedOllama
from tests.support.smtp_sink import SmtpSink
from worker import queues
from worker.intake.storing import take_in
from worker.setup.settings_file import validated

WARM_UP = 60


def ours(count, folder, redis):
    with ScriptedOllama() as ollama, SmtpSink() as smtp:
        values = {"home": folder, "address": ADDRESS, "docs": sample.DOCS, "redis_url": redis.url, "smtp_url": smtp.url}
        # These would hold or delay most replies, and so spare us work.
        values |= {"settle_seconds": 0, "auto_replies_per_hour": 10**6, "incident_reporters": 10**6, **ollama.settings}
        store, waker, settings = CaseStore(redis.client), queues.Waker(redis.url), validated(values)

        def left():
            counts = store.counts()
            return sum(counts.get(status, 0) for status in IN_PROGRESS)

        def feed(mails):
            for _, raw in mails:
                take_in(store, waker, parse_mail(raw, settings.ours), raw)

        with Command(folder, values) as triage:
            workers = triage.start("work")
            triage.start("beat")
            feed(stream(WARM_UP, seed=1))
            eventually(lambda: not left(), 600)
            mails, started, sizes = list(stream(count)), time.monotonic(), []
            processes = family(workers)
            feed(mails)
            while left():
                sizes.append(max(process.memory_info().rss for process in processes) >> 20)
                time.sleep(0.5)
            seconds = time.monotonic() - started
            triage.log = folder / "nothing to print"
    outcomes = {str(status): number for status, number in store.counts().items() if number}
    quarters = [max(sizes[: max(len(sizes) * quarter // 4, 1)]) for quarter in (1, 2, 3, 4)]
    print(f"  outcomes with the warm-up: {outcomes}\n  largest worker process after each quarter, MB: {quarters}")
    return count / seconds


def bare(count, folder, redis):
    app = queues.make_app(redis.url)

    def feed(mails, name):
        redis.client.set(skeleton.DONE, 0)
        for number, (kind, raw) in enumerate(mails):
            app.send_task(skeleton.TASK, [f"{name}-{number}", {"kind": kind, "mail": raw.decode()}], queue=queues.FAST)
        eventually(lambda: int(redis.client.get(skeleton.DONE)) == len(mails), 3600)

    with ExitStack() as stack:
        for queue, processes in ((queues.FAST, validated({}).fast_workers), (queues.MODEL, 1)):
            command = [sys.executable, "-W", "ignore", "-m", skeleton.__name__, redis.url, queue, str(processes)]
            stack.callback(stack.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL)).terminate)
        feed(list(stream(WARM_UP, seed=1)), "warm")
        mails, started = list(stream(count)), time.monotonic()
        feed(mails, "timed")
        return count / (time.monotonic() - started)


def on_a_fresh_redis(measure, count):
    with tempfile.TemporaryDirectory() as folder, RedisServer(Path(folder)) as redis:
        return measure(count, Path(folder), redis)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mails", type=int, nargs="*", default=[1000, 10_000])
    counts = parser.parse_args().mails
    floor = on_a_fresh_redis(bare, counts[0])
    print(f"Skeleton, {counts[0]} mails: {floor:.1f} a second", flush=True)
    for count in counts:
        rate = on_a_fresh_redis(ours, count)
        print(f"Ours, {count} mails: {rate:.1f} a second, {rate / floor:.0%} of the skeleton's", flush=True)


if __name__ == "__main__":
    main()
