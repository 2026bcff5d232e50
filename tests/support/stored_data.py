"""Fixtures of the stored data. Write them with `python -m tests.support.stored_data`.

Once a format is released, its fixtures are never written again: they stand for the data that users have.
"""

import json
import tempfile
from base64 import b64decode
from pathlib import Path

from cases.storage.dumps import dump_keys, load_key
from cases.storage.examples import Example, Examples
from cases.storage.format import FORMAT
from cases.storage.packing import unpack
from embedded import sample
from tests.support.basics import ADDRESS, BILLING, BUG, QUESTION, make_mail
from tests.support.office import Office
from tests.support.redis_server import RedisServer
from tests.support.scripted_ollama import ScriptedOllama
from tests.support.smtp_sink import SmtpSink
from worker.upkeep.backup import back_up

FIXTURES = Path(__file__).parents[1] / "fixtures"
CUSTOMERS = "Id,Email,Tier\nC-1,maya@customer.example,Standard\n"
SEVERAL = ("A few things", f"1. {QUESTION[1]}\n2. Why was my card charged twice this month?")


def fixture_path(modules, version=FORMAT):
    return FIXTURES / f"format-{version}-{'official' if modules else 'plain'}.json"


def every_key(redis):
    return dump_keys(redis, [key.decode() for key in redis.scan_iter()])


def load(redis, dumps):
    pipe = redis.pipeline()
    for dump in dumps:
        load_key(pipe, dump)
    pipe.execute()


def keys_holding(redis, *words):
    """Looks into compressed values, and into the base64 in which the official saver keeps its writes."""

    def opened(value):
        if isinstance(value, dict):
            hidden = [unpack(b64decode(value[name])) for name in ("base64", "blob") if name in value]
            return b" ".join([*hidden, opened(list(value.items()))])
        return b" ".join(map(opened, value)) if isinstance(value, list | tuple) else unpack(str(value).encode())

    return [dump["key"] for dump in every_key(redis) if any(word.encode() in opened(dump).lower() for word in words)]


def _fill(office):
    cases = {
        "review": office.handle(make_mail(BILLING)),
        "ask_customer": office.handle(make_mail(BILLING, "Sam <sam@elsewhere.example>")),
        "several": office.handle(make_mail(SEVERAL)),
        "sent": office.handle(make_mail(QUESTION)),
        "ticket": office.handle(make_mail(BUG, "bo@elsewhere.example")),
        "model": office.waiting_for_draft(make_mail(QUESTION, "cy@elsewhere.example")),
    }
    Examples(office.redis).add(
        [Example("Purchase order", "Please add our PO number.", "billing", "low", "di@x.example")]
    )
    return {name: case.model_dump(mode="json") for name, case in cases.items()}


def write(modules):
    with tempfile.TemporaryDirectory() as name, ScriptedOllama() as ollama, SmtpSink() as smtp:
        (customers := Path(name) / "customers.csv").write_text(CUSTOMERS)
        with RedisServer(name, modules) as server:
            values = {"home": Path(name) / "home", "address": ADDRESS, "docs": sample.DOCS, "settle_seconds": 0}
            values |= {"smtp_url": smtp.url, "redis_url": server.url, "customers_file": customers, **ollama.settings}
            cases = _fill(Office(server.client, values))
            if not modules:  # a backup fits either saver
                back_up(server.client, FIXTURES / f"format-{FORMAT}.backup")
            keys = ",\n".join(map(json.dumps, every_key(server.client)))
    fixture_path(modules).write_text(f'{{"cases": {json.dumps(cases)},\n"keys": [\n{keys}\n]}}\n')


if __name__ == "__main__":
    write(modules=False)
    write(modules=True)
