"""Indexes a folder in a process of its own. The index is a file, so each machine does that for itself."""

import fcntl
import os
import subprocess
import sys
import threading
from pathlib import Path

from backends.knowledge.folder import scan
from backends.knowledge.index import Index, was_ever_whole
from cases.errors import Transient
from cases.holds import Hold

_NICENESS, _FEW = 10, 20


class Indexing(Transient):
    """What was asked for must wait for the index."""

    def __init__(self) -> None:
        super().__init__(Hold.DOCS_UNAVAILABLE, "They are still being indexed.")


class Indexer:
    def __init__(self, folder: Path, index_folder: Path, url: str = "") -> None:
        folders = [str(folder.absolute()), str(index_folder.absolute())]
        self._command = [sys.executable, "-P", "-m", __name__, *folders, url]
        self._mark = Path(f"{Index(folder, index_folder, url).path}.indexer")
        self._process: subprocess.Popen[bytes] | None = None

    def keep_running(self) -> bool:
        """Starts one unless any process has. False if ours has failed, until `forget_failure`."""
        if self._process and (status := self._process.poll()) != 0:
            return status is None
        with self._mark.open("w") as mark:
            try:
                fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
            # It inherits the lock, which so lasts just as long as it lives.
            quiet = subprocess.DEVNULL
            self._process = subprocess.Popen(
                self._command, stdin=quiet, stdout=quiet, stderr=quiet, pass_fds=[mark.fileno()]
            )
        threading.Thread(target=self._process.wait, daemon=True).start()  # or it would stay behind as a zombie
        return True

    def forget_failure(self) -> None:
        if self._process and self._process.poll() is not None:
            self._process = None


def main(folder: Path, index_folder: Path, url: str = "") -> None:
    index, stamps = Index(folder, index_folder, url), scan(folder).stamps
    with index.open() as database:
        if was_ever_whole(database) and len(index.stale(database, stamps)) > _FEW:  # or else mail is waiting for us
            os.nice(_NICENESS)
        index.update(database, stamps, None)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
