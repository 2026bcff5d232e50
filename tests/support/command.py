"""The installed `triage` command, run as a user runs it."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.basics import eventually
from tests.support.forked import run_forked

TRIAGE = str(Path(sys.executable).with_name("triage"))


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Command:
    def __init__(self, folder, values, *, forked=False):
        """`forked` spares each command its imports, so it is not for measuring."""
        self.forked = forked
        self.folder, self.values, self._started = folder, values, []
        self.log = folder / "daemon.log"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for daemon in self._started:
            daemon.terminate()
        for daemon in self._started:
            daemon.wait(60)
        if self.log.exists():
            print(self.log.read_text())

    def environment(self, **extra):
        ours = {f"TRIAGE_{name.upper()}": str(value) for name, value in self.values.items()}
        return {k: v for k, v in os.environ.items() if not k.startswith("TRIAGE_")} | ours | extra

    def __call__(self, *arguments, input="", **variables):
        command, env = [TRIAGE, *map(str, arguments)], self.environment(**variables)
        # Libraries read other variables when they are imported, which takes a new interpreter.
        if not self.forked or any(not name.startswith(("TRIAGE_", "EDITOR")) for name in variables):
            return subprocess.run(
                command, env=env, cwd=self.folder, input=input, text=True, capture_output=True, timeout=600
            )
        return run_forked(command, env=env, cwd=self.folder, input=input, timeout=600)

    def json(self, *arguments, **variables):
        result = self(*arguments, "--json", **variables)
        assert result.returncode == 0, result.stderr
        return [json.loads(line) for line in result.stdout.splitlines()]

    def start(self, *arguments):
        with self.log.open("a") as log:
            daemon = subprocess.Popen(
                [TRIAGE, *arguments],
                env=self.environment(),
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stderr=log,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        self._started.append(daemon)
        return daemon

    def wait_for_log(self, text):
        eventually(lambda: text in self.log.read_text())

    def wait_for(self, status, count=1, seconds=90):
        return eventually(lambda: len(rows := self.json("list", "--status", status)) == count and rows, seconds)


def family(daemon):
    return [psutil.Process(daemon.pid), *psutil.Process(daemon.pid).children(recursive=True)]


def kill_9(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    eventually(lambda: not any(map(alive, processes)))
