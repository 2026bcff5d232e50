"""When the docs or the model last changed."""

import hashlib
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import cast

from redis import Redis

from backends.knowledge.folder import scan
from cases.errors import NeedsPerson
from cases.storage import keys
from cases.storage.answers import SavedAnswers
from worker.setup.settings import Settings


def last_change(redis: Redis, settings: Settings) -> float:
    """Call it often: a change counts from when it is first seen here."""
    seen = keys.of_mailbox(keys.REPROCESSING_SEEN, settings.mailbox_name)
    known, changed_at = cast(list[bytes | None], redis.hmget(seen, ["fingerprint", "changed_at"]))
    with suppress(NeedsPerson, OSError):  # docs that cannot be read have not changed
        folder = settings.articles_folder
        stamps = tuple(sorted(scan(folder).stamps.items())) if folder else ()
        contents, written_at = _contents(folder or Path(), stamps)
        answers = SavedAnswers(redis).version().decode()
        fingerprint = f"{settings.model_identity} {contents} {answers}".strip().encode()
        if fingerprint != known or float(changed_at or 0) > time.time():  # or the clock stepped back
            moment = time.time() if known else min(written_at, time.time())
            redis.hset(seen, mapping={"fingerprint": fingerprint, "changed_at": moment})
            return moment
    return float(changed_at or 0)


@lru_cache(maxsize=64)
def _contents(folder: Path, stamps: tuple[tuple[str, str], ...]) -> tuple[str, float]:
    """By content, since a fresh checkout or another machine's copy has other dates. And the newest file's date."""
    digest, written_at = hashlib.sha256(), 0.0
    for path, _ in stamps:
        with suppress(OSError), (folder / path).open("rb") as file:
            digest.update(f"{path!r} {hashlib.file_digest(file, 'sha256').hexdigest()}".encode())
            written_at = max(written_at, (folder / path).stat().st_mtime)
    return digest.hexdigest(), written_at
