"""The queue, a case and searches through the real page, on an empty store and on a large one, and the index's cost.

python -m bench.scale.desk [--open CASES] [--closed CASES] [--texts FILE]

FILE has a JSON object a line, with `subject` and `body`. By default the texts are the built-in, model-written examples.
The two stores are served side by side and asked in turn, so that a busy machine slows both alike.
"""

import argparse
import json
import random
import re
import statistics
import tempfile
import time
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path
from urllib.parse import quote

import httpx

from bench.scale.mails import NAMES
from cases.events import Happened
from cases.model import Case, Mail, Reply, Status, new_id, now
from cases.storage import keys
from cases.storage.format import require_format
from cases.storage.indexing import index_case
from cases.storage.reviewers import Reviewers
from desk.web.app import serving
from embedded import sample
from tests.support.basics import ADDRESS, ROOT
from tests.support.office import Office
from tests.support.redis_server import RedisServer

PASSWORD, REQUESTS = "correct horse", 61
SEARCHES = ("c77@x.example", "BUG-1", "account", '"does not"')


def made_cases(rows, closed, parked):
    """The closed ones first. Each has its own customer and order number, and a draft or a reply from an article."""
    chance, articles = random.Random(0), [path.read_text() for path in sorted(sample.DOCS.glob("*.md"))]
    for number in range(closed + parked):
        row, name, address = chance.choice(rows), chance.choice(NAMES), f"c{number}@x.example"
        text, answer = f"{row['body']}\n\nOrder {number}\n{name}", f"Hello {name},\n\n{chance.choice(articles)}"
        mail = Mail(key=new_id(), sender=address, customer=address, sender_name=name, subject=row["subject"], text=text)
        mail.received_at = now() - timedelta(minutes=closed + parked - number)
        case = Case(mails=[mail], status=Status.SENT if number < closed else Status.PARKED, wake_at=None)
        case.label("question", chance.choice(["low", "medium", "high"]))
        case.ticket = f"BUG-{number // 10 % 2000}" if number % 10 == 0 else None
        case.log(Happened.RECEIVED)
        case.offer(answer, "article")
        if number < closed:
            case.replies = [Reply(answers=mail.key, message_id="", to=[address], text=answer, by="ann", state="sent")]
        else:
            case.holds = {"billing": ""}
        yield case


def fill(store, cases):
    """Returns the last one."""
    pipe = store.redis.pipeline(transaction=False)
    for case in cases:
        store.put_back(pipe, case, [b""])
        if len(pipe) > 2000:
            pipe.execute()
    pipe.execute()
    return case


def open_desk(stack):
    folder = stack.enter_context(tempfile.TemporaryDirectory())
    redis = stack.enter_context(RedisServer(Path(folder)))
    redis.client.config_set("appendonly", "no")  # only to fill it sooner
    office = Office(redis.client, {"home": folder, "address": ADDRESS, "docs": sample.DOCS, "redis_url": redis.url})
    require_format(redis.client)
    Reviewers(redis.client).add("ann", PASSWORD)
    address = stack.enter_context(serving(office.store, office.settings, "127.0.0.1", 0))
    client = stack.enter_context(httpx.Client(base_url=address, trust_env=False))
    token = re.search(r'name="csrf_token" value="([^"]+)"', client.get("/login").text)[1]
    client.post("/login", data={"csrf_token": token, "name": "ann", "password": PASSWORD})
    return office.store, client


def compared(clients, path):
    times = [[], []]
    for _ in range(REQUESTS):
        for client, seconds in zip(clients, times, strict=True):
            started = time.perf_counter()
            client.get(path).raise_for_status()
            seconds.append(time.perf_counter() - started)
    empty, large = (statistics.median(seconds) * 1000 for seconds in times)
    return f"{empty:.1f} ms empty, {large:.1f} ms large: {large / empty:.1f} times"


def cpu_of(redis):
    used = redis.info("cpu")
    return used["used_cpu_sys"] + used["used_cpu_user"]


def report_index(redis, cases):
    """Indexes further cases, to time that alone."""
    stored, pipe = redis.zcard(keys.IDS), redis.pipeline(transaction=False)
    for name in set(redis.scan_iter(f"{keys.PREFIX}search:*", 5000)):
        pipe.memory_usage(name, samples=1000)
    print(f"The index: {sum(pipe.execute()) / stored / 1000:.1f} KB a case")
    started, before = time.process_time(), cpu_of(redis)
    for case in cases:
        index_case(pipe, case, None)
    ours = (time.process_time() - started) * 1000 / len(cases)
    pipe.execute()
    theirs = (cpu_of(redis) - before) * 1000 / len(cases)
    print(f"Indexing a case's words: {ours:.2f} ms of our CPU, and {theirs:.2f} ms of Redis's")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--open", type=int, default=5000)
    parser.add_argument("--closed", type=int, default=100_000)
    parser.add_argument("--texts", type=Path, default=ROOT / "judgement/intent/examples.jsonl")
    given = parser.parse_args()
    rows = [json.loads(line) for line in given.texts.read_text().splitlines()]
    with ExitStack() as stack:
        (empty, few), (large, many) = open_desk(stack), open_desk(stack)
        last = fill(large, made_cases(rows, given.closed, given.open))
        for path in ("/", *(f"/?q={quote(search)}" for search in SEARCHES), f"/cases/{last.id}"):
            if last.id in path:  # there is no case to show in a store that is quite empty
                fill(empty, [last])
            heading = re.search("<h1.*?>(.*?)</h1>", many.get(path).text, re.DOTALL)[1]
            print(f"{path} ({heading[:30]}): {compared((few, many), path)}", flush=True)
        report_index(large.redis, list(made_cases(rows, 1000, 0)))


if __name__ == "__main__":
    main()
