"""The search index holds exactly what the cases say, whatever happens to them."""

import json
from threading import Event

import pytest

from cases.model import Status
from cases.searching import Wanted
from cases.storage import indexing, keys, lookup, migrations
from cases.storage.format import require_format
from cases.storage.store import CaseStore
from desk import listing
from desk.listing import Filters, every_case, find_cases, keep_indexing
from tests.support.stored_cases import put
from tests.support.stored_data import fixture_path, load
from worker.upkeep.backup import back_up, restore
from worker.upkeep.forgetting import forget
from worker.upkeep.housekeeping import keep_house


def proposed(redis, search):
    """By the index alone, with no look at the cases."""
    return lookup.likely_with(redis, *Wanted.all_of(search)).bit_count()


def test_a_word_is_found_as_it_becomes_common_and_nothing_is_left_when_its_cases_go(redis_server):
    store = CaseStore(redis := redis_server.client)
    cases = [put(store, f"export number{number}") for number in range(300)]
    assert redis.keys(keys.search_bitmap("*"))
    assert (proposed(redis, "export"), proposed(redis, "number7")) == (300, 1)
    for case in cases:
        store.remove(case.id, lambda _: True)
    assert redis.keys("triage:search:*") == [keys.SEARCH_COUNTER.encode()]


def test_forgetting_takes_a_person_out_of_the_index_also_in_anothers_case(office):
    put(office.store, "my zebra", mail={"sender": "quentin@elm.example"}, status=Status.REJECTED)
    put(office.store, "Please copy quentin@elm.example on the giraffe", status=Status.REJECTED)
    assert [proposed(office.redis, word) for word in ("quentin", "zebra", "giraffe")] == [2, 1, 1]
    forget(office.redis, office.settings, "quentin@elm.example")
    assert [proposed(office.redis, word) for word in ("quentin", "zebra", "giraffe")] == [0, 0, 1]


def test_a_restored_store_is_searched_in_the_same_order(office, tmp_path):
    for day in (1, 2, 3):
        put(office.store, "zebra", mail={"received_at": f"2026-01-0{day}T00:00:00Z"}, status=Status.SENT)
    before = find_cases(office.store, Filters(q="zebra"))
    back_up(office.redis, tmp_path / "backup")
    office.redis.flushall()
    restore(office.redis, tmp_path / "backup")
    require_format(office.redis)
    assert before.total == 3 and find_cases(office.store, Filters(q="zebra")) == before


def test_a_write_that_changes_nothing_indexed_leaves_the_index_alone(redis_server):
    case = put(store := CaseStore(redis := redis_server.client))
    redis.config_resetstat()
    store.update(case.id, lambda case: setattr(case, "topic", "changed"))
    assert {"cmdstat_set", "cmdstat_hget"} & redis.info("commandstats").keys() == {"cmdstat_set"}


@pytest.mark.parametrize(
    "finish",
    [
        lambda office: keep_house(office.redis, office.settings),
        lambda office: every_case(office.store, Filters(q="zebra")),
        lambda office: keep_indexing(office.store, Event()),
    ],
    ids=["housekeeping", "the command", "the page"],
)
def test_what_the_migration_had_no_time_for_is_indexed_later(office, monkeypatch, finish):
    fixture = json.loads(fixture_path(False, 1).read_text())
    office.redis.flushall()
    load(office.redis, fixture["keys"])
    monkeypatch.setattr(migrations, "index_backlog", lambda *_, **__: None)
    require_format(office.redis)
    assert lookup.unindexed(office.redis) == len(fixture["cases"])
    monkeypatch.setattr(indexing, "_CHUNK", 3)
    monkeypatch.setattr(listing, "_INDEXING_SECONDS", 0.002)
    monkeypatch.setattr("worker.upkeep.housekeeping.current_model", lambda _: None)  # it would train
    finish(office)
    assert lookup.unindexed(office.redis) == 0
    sent = office.store.get(fixture["cases"]["sent"]["id"])
    assert sent in find_cases(office.store, Filters(q=f'"{sent.mail.subject}"', status="sent")).cases
