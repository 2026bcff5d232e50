"""What a closed case of a 4 KB mail takes of Redis's memory, on each saver, besides its part of the search index.

The mail is a question and 4 KB of random words, which compress worse than prose. It is parked, drafted and approved.
The index's fixed part would swamp so few cases, so `bench.scale.desk` measures the index on a large store.

python -m bench.scale.size
"""

import random
import string
import tempfile
from functools import partial
from pathlib import Path

from cases.conversation import confirm_sent
from cases.storage import keys
from embedded import sample
from tests.support.basics import ADDRESS, QUESTION, make_mail
from tests.support.office import Office
from tests.support.redis_server import RedisServer
from tests.support.scripted_ollama import ScriptedOllama
from tests.support.smtp_sink import SmtpSink

WARM_UP, CASES, MAIL_BYTES = 5, 60, 4096


def close_a_case(office, number):
    chance = random.Random(number)
    words = " ".join("".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 9))) for _ in range(800))
    raw = make_mail((QUESTION[0], f"{QUESTION[1]}\n\n{words}"), f"c{number}@x.example")[:MAIL_BYTES]
    case = office.handle(raw)
    office.reviewer().reply(case, case.draft or (sample.DOCS / "export-bookings.md").read_text())
    (reply,) = office.settle(case).replies
    office.store.update(case.id, partial(confirm_sent, message_id=reply.message_id))  # as the poller does


def used(redis):
    redis.delete(*redis.keys(f"{keys.PREFIX}search:*"))
    memory = redis.info("memory")
    return memory["used_memory"] - memory["mem_clients_normal"] - memory["mem_aof_buffer"]


def main():
    for saver, modules in (("plain", False), ("official", True)):
        with (
            tempfile.TemporaryDirectory() as folder,
            RedisServer(Path(folder), modules) as redis,
            ScriptedOllama() as ollama,
            SmtpSink() as smtp,
        ):
            values = {"home": folder, "address": ADDRESS, "docs": sample.DOCS, "mode": "review", **ollama.settings}
            office = Office(redis.client, values | {"redis_url": redis.url, "smtp_url": smtp.url})
            for number in range(WARM_UP + CASES):
                if number == WARM_UP:
                    before = used(redis.client)
                close_a_case(office, number)
            print(f"The {saver} saver: {(used(redis.client) - before) / CASES / 1000:.1f} KB a closed case", flush=True)


if __name__ == "__main__":
    main()
