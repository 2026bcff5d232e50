"""A case as Redis holds it. Either format is read, and the newest is written."""

import json

from cases.model import Case
from cases.storage.packing import pack, unpack
from cases.upgrading import upgraded

# With this before it a document is no JSON. So a release of format 1, which would drop the fields that it does not
# know, fails on reading the case and never gets to write it.
_FORMAT_2 = b"format 2\n"


def to_document(case: Case) -> bytes:
    document = _FORMAT_2 + case.model_dump_json().encode()
    return pack(document) if case.finished else document


def copy_of(case: Case) -> Case:
    """Several times quicker than a deep copy."""
    return Case.model_validate_json(case.model_dump_json())


def is_current(stored: bytes) -> bool:
    return unpack(stored).startswith(_FORMAT_2)


def from_document(stored: bytes) -> Case:
    if (document := unpack(stored)).startswith(_FORMAT_2):
        return Case.model_validate_json(document.removeprefix(_FORMAT_2))
    return upgraded(json.loads(document))
