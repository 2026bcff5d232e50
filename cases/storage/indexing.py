"""Writes the index behind every search and filter, in the transaction that writes the case.

Cases are numbered as they are stored. A *term* is four bytes, hashed from a word, two words in a row, or a facet. A
common term has a bitmap of its cases. The others share buckets, chosen by a term's first two bytes, in which an entry
is its other two and a case's number. Each case's terms are noted, so that exactly those can be taken out again.
"""

import logging
import time
from collections.abc import Iterable
from hashlib import sha1
from itertools import pairwise
from struct import pack
from typing import cast
from zlib import crc32

from redis import Redis
from redis.client import Pipeline

from cases.facets import Facet, facets_of
from cases.model import Case
from cases.searching import searched_texts, words
from cases.storage import keys
from cases.storage.connection import texts
from cases.storage.documents import from_document

log = logging.getLogger(__name__)

ENTRY_BYTES = 6
_CHUNK = 50
_UNCHANGED = b"-"

_NUMBERING = f"""
local function numbered(id)
    local number = redis.call('HGET', '{keys.SEARCH_NUMBERS}', id)
    if not number then
        number = redis.call('INCR', '{keys.SEARCH_COUNTER}')
        redis.call('HSET', '{keys.SEARCH_NUMBERS}', id, number)
        redis.call('HSET', '{keys.SEARCH_IDS}', number, id)
    end
    return tonumber(number)
end
"""
# Bits are counted from the low end of each byte, so that a bitmap reads as a little-endian number.
_WRITING = f"""{_NUMBERING}
local id = ARGV[1]
local number = numbered(id)
local tail, place = struct.pack('>I4', number), bit.bxor(number, 7)
local function names(term)
    local hex = bit.tohex((struct.unpack('>i4', term)))
    return '{keys.search_bitmap("")}' .. hex, '{keys.search_bucket("")}' .. hex:sub(1, 4)
end
local function promote(bucket, start)
    local all, counts, kept, most = redis.call('GET', bucket), {{}}, {{}}, math.max(100, number / 100)
    local any = false
    for at = 1, #all, 6 do
        local rest = all:sub(at, at + 1)
        counts[rest] = (counts[rest] or 0) + 1
        any = any or counts[rest] > most
    end
    if not any then return end
    for at = #all - 5, 1, -6 do
        local rest = all:sub(at, at + 1)
        if counts[rest] > most then
            redis.call('SETBIT', (names(start .. rest)), bit.bxor(struct.unpack('>I4', all, at + 2), 7), 1)
        else kept[#kept + 1] = all:sub(at, at + 5) end
    end
    if #kept > 0 then redis.call('SET', bucket, table.concat(kept)) else redis.call('DEL', bucket) end
end
local function add(term)
    local bitmap, bucket = names(term)
    if redis.call('EXISTS', bitmap) == 1 then redis.call('SETBIT', bitmap, place, 1)
    elseif redis.call('APPEND', bucket, term:sub(3) .. tail) % (6 * 256) == 0 then promote(bucket, term:sub(1, 2)) end
end
local function drop(term)
    local bitmap, bucket = names(term)
    if redis.call('EXISTS', bitmap) == 1 then
        redis.call('SETBIT', bitmap, place, 0)
        if redis.call('BITPOS', bitmap, 1) < 0 then redis.call('DEL', bitmap) end
        return
    end
    local all, at = redis.call('GET', bucket) or '', 0
    repeat at = all:find(term:sub(3) .. tail, at + 1, true) until not at or at % 6 == 1
    if at and #all == 6 then redis.call('DEL', bucket)
    elseif at then redis.call('SET', bucket, all:sub(1, at - 1) .. all:sub(at + 6)) end
end
local function replace(notes, new)
    local old, had = redis.call('HGET', notes, id) or '', {{}}
    for at = 1, #old, 4 do had[old:sub(at, at + 3)] = true end
    for at = 1, #new, 4 do
        local term = new:sub(at, at + 3)
        if had[term] then had[term] = nil else add(term) end
    end
    for term in pairs(had) do drop(term) end
    redis.call('HSET', notes, id, new)
end
replace('{keys.SEARCH_FACETS}', ARGV[2])
if ARGV[3] ~= '-' then
    replace('{keys.SEARCH_WORDS}', ARGV[3])
    redis.call('ZREM', '{keys.SEARCH_BACKLOG}', id)
end
"""
_WRITING_UNLESS_CHANGED = f"if redis.sha1hex(redis.call('GET', KEYS[1]) or '') ~= ARGV[4] then return end {_WRITING}"
_REMOVING = f"""{_WRITING}
redis.call('HDEL', '{keys.SEARCH_IDS}', number)
for _, hash in ipairs({{'{keys.SEARCH_NUMBERS}', '{keys.SEARCH_FACETS}', '{keys.SEARCH_WORDS}'}}) do
    redis.call('HDEL', hash, id)
end
"""
_ENLISTING = f"""{_NUMBERING}
for _, id in ipairs(ARGV) do
    if redis.call('ZSCORE', '{keys.IDS}', id) and redis.call('HEXISTS', '{keys.SEARCH_WORDS}', id) == 0 then
        local closed = redis.call('ZSCORE', '{keys.CLOSED}', id)
        redis.call('ZADD', '{keys.SEARCH_BACKLOG}', numbered(id) + (closed and 0 or 1e10), id)
    end
end
"""


def facet_term(facet: Facet) -> int:
    """Each kind of term has its own range, so that no word is ever counted as a status."""
    name, value = facet
    hashed = _hashed(f"{name}:{value}")
    return hashed | (0x4000_0000 if name in ("customer", "ticket") else 0x6000_0000)


def word_terms(row: list[str]) -> set[int]:
    return {*map(_hashed, row), *(_hashed(f"{first} {second}") | 0x2000_0000 for first, second in pairwise(row))}


def index_case(pipe: Pipeline, case: Case, before: Case | None) -> None:
    facets, has_new_words = facets_of(case), not before or searched_texts(before) != searched_texts(case)
    if has_new_words or (before and facets != facets_of(before)):
        pipe.eval(_WRITING, 0, case.id, _facets(facets), _words(case) if has_new_words else _UNCHANGED)


def unindex_case(pipe: Pipeline, case_id: str) -> None:
    pipe.eval(_REMOVING, 0, case_id, b"", b"")


def enlist(redis: Redis, ids: list[str]) -> None:
    """Numbers cases from before the index, given oldest first, and leaves the slow part to `index_backlog`."""
    for start in range(0, len(ids), 2000):
        redis.eval(_ENLISTING, 0, *ids[start : start + 2000])


def index_backlog(redis: Redis, seconds: float) -> None:
    """Open cases first, then the newest. Any number of processes may do it at once."""
    deadline = time.monotonic() + seconds
    while ids := texts(redis.zrevrange(keys.SEARCH_BACKLOG, 0, _CHUNK - 1)):
        pipe = redis.pipeline()  # a transaction, so that Redis waits for its disk once
        for id_, stored in zip(ids, cast(list[bytes | None], redis.mget(map(keys.case, ids))), strict=True):
            try:
                case = from_document(stored or b"")
            except (ValueError, LookupError):
                log.warning("case=%s is gone or cannot be read, so no search finds it", id_)
                pipe.zrem(keys.SEARCH_BACKLOG, id_)
                continue
            read = sha1(stored or b"", usedforsecurity=False).hexdigest()
            pipe.eval(_WRITING_UNLESS_CHANGED, 1, keys.case(id_), id_, _facets(facets_of(case)), _words(case), read)
        pipe.execute()
        if time.monotonic() >= deadline:
            return


def _hashed(text: str) -> int:
    return crc32(text.encode(errors="replace")) & 0x1FFF_FFFF


def _facets(facets: Iterable[Facet]) -> bytes:
    return _packed(set(map(facet_term, facets)))


def _words(case: Case) -> bytes:
    return _packed({term for text in searched_texts(case) for term in word_terms(words(text))})


def _packed(terms: set[int]) -> bytes:
    return pack(f">{len(terms)}I", *sorted(terms))
