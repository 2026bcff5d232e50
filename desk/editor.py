"""A reviewer's own text, from their editor or from a file."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from basics.decoding import decode_text_file
from cases.decisions import require_open
from cases.errors import Refused, SettingsError
from cases.model import Case
from desk.actions import Reviewer, Sending
from desk.frames import frame_for


def read_text(path: Path) -> str:
    try:
        text = decode_text_file(sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes())
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}.") from None
    if "\0" in text or text.startswith(("{\\rtf", "%PDF")):
        raise SettingsError(f"{path} is not a plain text file. Save it as text, in UTF-8.")
    return text


def reply_in_editor(
    reviewer: Reviewer, case: Case, revision: int | None = None, *, to_all: bool = False, how: Sending | None = None
) -> Case:
    """Open the draft and send what is saved. If the decision is refused, the text stays in a file."""
    how = how or Sending()
    draft = ("" if how.again else case.draft) or frame_for(case, reviewer.settings).strip()
    reviewer.require_sending(case)
    require_open(case, case.revision if revision is None else revision, again=how.again)
    handle, name = tempfile.mkstemp(prefix=f"reply-{case.id}-", suffix=".txt")
    path = Path(name)
    with os.fdopen(handle, "w", encoding="utf-8") as file:
        file.write(draft + "\n")
    os.utime(path, (0, 0))
    try:
        _run_editor(path)
        if path.stat().st_mtime == 0:
            raise Refused("The file was not saved, so nothing was sent. `triage approve` sends a draft as it is.")
        decided = reviewer.reply(case, read_text(path), revision, to_all=to_all, how=how)
    except (Exception, KeyboardInterrupt) as error:
        if path.read_bytes().strip() not in (b"", draft.encode()):
            raise Refused(
                f"{error}\nYour text is kept in {path}; send it with `triage reply --file`.".strip()
            ) from None
        path.unlink()
        raise
    path.unlink()
    return decided


def _run_editor(path: Path) -> None:
    editor = os.environ.get("EDITOR") or os.environ.get("VISUAL") or ("vi" if sys.stdin.isatty() else "")
    if not editor:
        raise SettingsError("There is no terminal and EDITOR is not set. Give the reply with --file.")
    try:
        status = subprocess.call([*shlex.split(editor), str(path)])
    except (OSError, ValueError) as error:
        raise SettingsError(f"EDITOR is wrong: cannot run {editor!r} ({error}). Fix it, or use --file.") from None
    if status:
        raise Refused(f"The editor ended with status {status}, so nothing was sent.")
