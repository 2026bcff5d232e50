"""Reads the index that `indexing` writes. A set of cases is an integer here, with one bit for each case's number."""

from collections.abc import Iterable, Iterator
from functools import reduce
from operator import and_
from typing import cast

from redis import Redis

from cases.facets import TIME_BITS, Facet
from cases.searching import Wanted
from cases.storage import keys
from cases.storage.connection import texts
from cases.storage.indexing import ENTRY_BYTES, facet_term, word_terms


def with_each(redis: Redis, facets: Iterable[Facet]) -> list[int]:
    return _read(redis, map(facet_term, facets))


def with_all(redis: Redis, facets: Iterable[Facet]) -> int:
    return reduce(and_, with_each(redis, facets))


def likely_with(redis: Redis, wanted: Wanted) -> int:
    """Every case that has it, and a few more: terms are hashes, and a long phrase is looked up pair by pair."""
    found = reduce(and_, _read(redis, word_terms(wanted.words)))
    if wanted.start_of_id:
        start = b"[" + wanted.start_of_id.encode()
        found |= with_ids(redis, texts(redis.zrangebylex(keys.IDS, start, start + b"\xff")))
    return found


def came_from(redis: Redis, among: int, *steps: int) -> list[int]:
    """For each `time_step`, those whose first mail came then or later."""
    digits, found = with_each(redis, [("came", str(bit)) for bit in range(TIME_BITS)]), []
    for step in steps:
        at_least = among
        for bit, having in enumerate(digits):  # from the lowest, so that each higher digit overrules
            at_least = at_least & having if step >> bit & 1 else at_least | having
        found.append(at_least & among)
    return found


def with_ids(redis: Redis, ids: list[str]) -> int:
    return _as_set([int(number) for number in redis.hmget(keys.SEARCH_NUMBERS, ids) if number] if ids else [])


def number_of(redis: Redis, case_id: str) -> int:
    return int(redis.hget(keys.SEARCH_NUMBERS, case_id) or 0)


def ids_of(redis: Redis, numbers: list[int]) -> list[str]:
    """Empty for a case that has been removed."""
    return texts(id_ or b"" for id_ in redis.hmget(keys.SEARCH_IDS, list(map(str, numbers)))) if numbers else []


def numbers_in(found: int, *, newest_first: bool) -> Iterator[int]:
    digits, at = f"{found:b}" if newest_first else f"{found:b}"[::-1], -1
    while (at := digits.find("1", at + 1)) >= 0:
        yield len(digits) - 1 - at if newest_first else at


def unindexed(redis: Redis) -> int:
    """How many cases a search or a filter may still miss, after an upgrade."""
    pipe = redis.pipeline(transaction=False)
    pipe.zcard(keys.IDS)  # first, so that a case which is stored this moment is not counted
    pipe.hlen(keys.SEARCH_NUMBERS)
    pipe.zcard(keys.SEARCH_BACKLOG)
    stored, numbered, waiting = cast(list[int], pipe.execute())
    return max(stored - numbered, 0) + waiting


def _read(redis: Redis, terms: Iterable[int]) -> list[int]:
    hexes = [f"{term:08x}" for term in terms]
    names = [name for term in hexes for name in (keys.search_bitmap(term), keys.search_bucket(term[:4]))]
    stored = cast(list[bytes | None], redis.mget(names))
    return [
        int.from_bytes(bitmap, "little") if bitmap else _in_bucket(bucket or b"", bytes.fromhex(term[4:]))
        for term, bitmap, bucket in zip(hexes, stored[::2], stored[1::2], strict=True)
    ]


def _in_bucket(bucket: bytes, rest_of_term: bytes) -> int:
    numbers, at = [], -1
    while (at := bucket.find(rest_of_term, at + 1)) >= 0:
        if at % ENTRY_BYTES == 0:
            numbers.append(int.from_bytes(bucket[at + 2 : at + ENTRY_BYTES], "big"))
    return _as_set(numbers)


def _as_set(numbers: list[int]) -> int:
    bits = bytearray(max(numbers, default=0) // 8 + 1)
    for number in numbers:
        bits[number >> 3] |= 1 << (number & 7)
    return int.from_bytes(bits, "little")
