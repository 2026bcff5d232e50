"""The files of a case: those that came with its mails, and those that go with a reviewer's reply."""

import mimetypes
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from basics.file_names import safe_file_name
from cases.errors import SettingsError
from cases.model import Case, Mail, Upload

MAX_MEGABYTES = 10  # a third more in the mail, which nearly every server takes
MAX_BYTES = MAX_MEGABYTES * 2**20
MAX_FILES = 20
LIMIT = f"{MAX_FILES} files and {MAX_MEGABYTES} MB in all"


@dataclass(frozen=True)
class File:
    name: str
    data: bytes = field(repr=False)


class Listed(NamedTuple):
    number: int  # from 1, across the case's mails
    mail: Mail
    place: int  # among that mail's
    name: str


def numbered_attachments(case: Case) -> list[Listed]:
    each = ((mail, place, name) for mail in case.mails for place, name in enumerate(mail.attachments))
    return [Listed(number, *file) for number, file in enumerate(each, 1)]


def read_file(path: Path) -> File:
    try:
        with path.open("rb") as opened:
            return File(path.name, opened.read(MAX_BYTES + 1))
    except OSError as error:
        raise SettingsError(f"Cannot attach {path}: {error.strerror}.") from None


def described(file: File) -> Upload:
    name = safe_file_name(file.name)
    if not file.data:
        raise SettingsError(f"{name} is empty, so nothing was sent. Attach another file.")
    kind, compression = mimetypes.guess_type(name)
    # MIME forbids base64 for these two, and in any other encoding the bytes may not arrive as they are.
    if not kind or compression or kind.startswith(("message/", "multipart/")):
        kind = "application/octet-stream"
    return Upload(name=name, content_type=kind, size=len(file.data))


def still_attached(earlier: Sequence[Upload], new: Sequence[Upload], detach: Collection[str]) -> list[Upload]:
    """Of the files of a reply that did not go out. A new one replaces its namesake."""
    names = [upload.name for upload in earlier]
    if unknown := [name for name in detach if name not in names]:
        raise SettingsError(f"{unknown[0]} is not attached. These are: {', '.join(names) or 'none'}.")
    left_out = {*detach, *(upload.name for upload in new)}
    return [upload for upload in earlier if upload.name not in left_out]


def require_within_limit(uploads: Sequence[Upload]) -> None:
    if len(uploads) > MAX_FILES or sum(upload.size for upload in uploads) > MAX_BYTES:
        raise SettingsError(f"A reply takes at most {LIMIT}, so nothing was sent. Attach less, or send a link.")
