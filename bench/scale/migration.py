"""The migration from format 1, on copies of the fixture's cases.

python -m bench.scale.migration [CASES] [--open CASES]
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

from cases.storage import keys
from cases.storage.format import require_format
from cases.storage.lookup import unindexed
from cases.storage.packing import pack
from cases.storage.store import CaseStore
from tests.support.redis_server import RedisServer
from tests.support.stored_data import fixture_path


def fill(redis, count, parked):
    """With the documents and indexes that the migration reads."""
    cases = json.loads(fixture_path(False, 1).read_text())["cases"]
    for case, numbers in ((cases["review"], range(parked)), (cases["sent"], range(parked, count))):
        document, is_open = json.dumps(case), case["status"] == "parked"
        for start in range(0, len(numbers), 1000):
            ids = {f"{number:010x}": number for number in numbers[start : start + 1000]}
            copies = {keys.case(id_): document.replace(case["id"], id_).encode() for id_ in ids}
            redis.mset({key: copy if is_open else pack(copy) for key, copy in copies.items()})
            redis.zadd(keys.IDS, dict.fromkeys(ids, 0))
            redis.zadd(keys.status(case["status"]), ids)
            redis.zadd(keys.NEEDS_PERSON if is_open else keys.CLOSED, ids)
    redis.set(keys.FORMAT, 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=int, nargs="?", default=100_000)
    parser.add_argument("--open", type=int, default=5000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, RedisServer(Path(folder)) as redis:
        redis.client.config_set("appendfsync", "no")  # only to fill it sooner
        fill(redis.client, given.cases, given.open)
        redis.client.config_set("appendfsync", "always")
        started, cpu = time.monotonic(), time.process_time()
        require_format(redis.client)
        seconds, cpu = time.monotonic() - started, time.process_time() - cpu
        migrated = sum(map(bool, CaseStore(redis.client).stamps().values()))
        print(f"{given.cases} cases, {migrated} open ones rewritten: {seconds:.1f} s ({cpu:.1f} s of our own CPU)")
        redis_cpu = redis.client.info("commandstats")["cmdstat_eval"]["usec"] / 1e6
        print(f"The search index took {redis_cpu:.1f} s in Redis; {unindexed(redis.client)} cases are left for later")


if __name__ == "__main__":
    main()
