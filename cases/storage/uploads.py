"""The bytes of the files that reviewers attach. They lie beside a case for as long as it needs them."""

from collections.abc import Iterable
from typing import cast

from redis import Redis
from redis.client import Pipeline

from cases.model import CLOSED, Case, Status, Upload
from cases.storage import keys

_UNCLAIMED_SECONDS = 3600  # the decision that names a file may never be stored


def put_upload(redis: Redis, upload: Upload, data: bytes) -> None:
    redis.set(keys.upload(upload.id), data, ex=_UNCLAIMED_SECONDS)


def read_uploads(redis: Redis, uploads: Iterable[Upload]) -> list[tuple[Upload, bytes]]:
    """Without those that are gone."""
    found = ((upload, cast(bytes | None, redis.get(keys.upload(upload.id)))) for upload in uploads)
    return [(upload, data) for upload, data in found if data is not None]


def missing_uploads(redis: Redis, uploads: Iterable[Upload]) -> list[str]:
    """Their names."""
    return [upload.name for upload in uploads if not redis.exists(keys.upload(upload.id))]


def drop_uploads(redis: Redis, uploads: Iterable[Upload]) -> None:
    for upload in uploads:
        redis.delete(keys.upload(upload.id))


def needed_uploads(case: Case) -> list[Upload]:
    """Those of a reply that is still to be sent, settled or filed."""
    unsettled = (reply for reply in case.replies if reply.unfiled or reply.state in ("claimed", "unconfirmed"))
    return [
        *(case.files if case.status not in CLOSED else []),
        *(case.decision.files if case.decision and case.status is Status.SENDING else []),
        *(upload for reply in unsettled for upload in reply.files),
    ]


def upload_keys(case: Case | None) -> set[str]:
    return {keys.upload(upload.id) for upload in needed_uploads(case)} if case else set()


def keep_uploads(pipe: Pipeline, case: Case | None, before: Case | None) -> None:
    """In the transaction that writes the case, or removes it."""
    had, has = upload_keys(before), upload_keys(case)
    for key in has - had:
        pipe.persist(key)
    for key in had - has:
        pipe.delete(key)
