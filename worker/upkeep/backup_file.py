"""A backup on disk: gzipped JSON lines, between a heading and a last line that proves the file whole."""

import gzip
import json
import os
import tempfile
import time
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from cases.errors import Refused, TriageError
from cases.storage.format import FORMAT, require_known

Line = dict[str, Any]

_NAME = "support-triage"


def write_backup(path: Path, lines: Iterable[Line]) -> None:
    """An earlier file of this name is replaced only by a whole backup."""
    try:
        if path.exists() and not path.is_file():
            raise Refused(f"{path} is not an ordinary file. Name a file for the backup.")
        handle, part = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")  # with mode 600
        try:
            with os.fdopen(handle, "wb") as file:
                with gzip.open(file, "wt", encoding="ascii", compresslevel=3) as text:
                    print(json.dumps({"backup_of": _NAME, "format": FORMAT, "at": time.time()}), file=text)
                    count = 0
                    for line in lines:
                        print(json.dumps(line), file=text)
                        count += 1
                    print(json.dumps({"lines": count}), file=text)
                file.flush()
                os.fsync(handle)
            Path(part).replace(path)
        finally:
            Path(part).unlink(missing_ok=True)
    except OSError as error:
        raise TriageError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None


def read_backup(path: Path) -> Iterator[Line]:
    """The heading first. Damage may show only at the end, so read it through once before acting on it."""
    try:
        with gzip.open(path, "rt", encoding="ascii") as text:
            heading = json.loads(text.readline(1000))
            if heading["backup_of"] != _NAME:
                raise ValueError
            require_known(str(heading["format"]), f"The backup {path}")
            yield heading
            for count, line in enumerate(map(json.loads, text)):
                if line == {"lines": count} and not text.read(1):
                    return
                yield line
            raise EOFError
    except (gzip.BadGzipFile, zlib.error, EOFError, ValueError, KeyError, TypeError):
        raise damaged(path) from None
    except OSError as error:
        raise TriageError(f"Cannot read {path}: {error.strerror}.") from None


def damaged(path: Path) -> Refused:
    return Refused(f"{path} is damaged, or is not from `triage backup`. Nothing was restored. Use another backup.")
