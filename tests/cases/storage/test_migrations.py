import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from cases.storage import keys, migrations
from cases.storage.format import require_format
from cases.storage.lease import leased
from cases.storage.packing import unpack
from cases.storage.store import CaseStore
from tests.support.stored_data import fixture_path, load

FIXTURE = json.loads(fixture_path(False, 1).read_text())
IDS = {name: case["id"] for name, case in FIXTURE["cases"].items()}
CLOSED = {"sent", "ticket"}


@pytest.fixture
def store(redis_server):
    load(redis_server.client, FIXTURE["keys"])
    return CaseStore(redis_server.client)


def open_to_the_old_release(store):
    """It parses a document as JSON before each write."""

    def is_json(id_):
        try:
            return bool(json.loads(unpack(store.redis.get(keys.case(id_)))))
        except ValueError:
            return False

    return {name for name, id_ in IDS.items() if is_json(id_)}


def test_processes_that_start_at_once_put_open_cases_out_of_the_old_releases_reach(store):
    before = list(store.each(IDS.values()))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(require_format, [store.redis] * 4))
    require_format(store.redis)
    assert store.redis.mget(keys.FORMAT, keys.STEPS_DONE) == [b"2", b"%d" % len(migrations.STEPS)]
    assert open_to_the_old_release(store) == CLOSED and list(store.each(IDS.values())) == before
    assert len(store.stamps()) == 3 and all(store.stamps().values())
    store.update(IDS["sent"], lambda case: setattr(case, "topic", "changed"))
    assert open_to_the_old_release(store) == {"ticket"}


def test_a_migration_that_was_cut_off_goes_on(store, monkeypatch):
    to_document, written = migrations.to_document, []

    def until_the_crash(case):
        if len(written) == 2:
            raise SystemExit
        written.append(case.id)
        return to_document(case)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(migrations, "_CHUNK", 1)
        patch.setattr(migrations, "to_document", until_the_crash)
        require_format(store.redis)
    assert len(open_to_the_old_release(store) - CLOSED) == 2 and len(list(store.each(IDS.values()))) == 6
    require_format(store.redis)
    assert open_to_the_old_release(store) == CLOSED


def test_a_case_that_an_old_worker_holds_is_left_to_it_until_it_lets_go(store):
    with leased(store.redis, IDS["review"]):
        require_format(store.redis)
        assert open_to_the_old_release(store) == {*CLOSED, "review"}
    require_format(store.redis)
    assert open_to_the_old_release(store) == CLOSED


def test_a_write_during_the_migration_is_not_undone(store, monkeypatch):
    to_document = migrations.to_document

    def after_a_write(case):
        store.update(case.id, lambda case: setattr(case, "topic", "changed"))
        return to_document(case)

    monkeypatch.setattr(migrations, "to_document", after_a_write)
    require_format(store.redis)
    assert store.get(IDS["review"]).topic == "changed"


def test_one_damaged_case_does_not_hold_up_the_rest(store, caplog):
    store.redis.set(keys.case(IDS["review"]), '{"mails": 1}')
    require_format(store.redis)
    assert open_to_the_old_release(store) == {*CLOSED, "review"} and IDS["review"] in caplog.text
