"""Runs `triage` in a process of its own, forked from one that has done the imports. They are most of its time."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

_SERVER = multiprocessing.get_context("forkserver")
_SLOW_TO_IMPORT = ["pytest", "celery.app.base", "kombu.transport.redis", "rich.table", "imapclient", "onnxruntime"]
_OURS = ["desk.commands.reviewing", "desk.daemon.supervising", "desk.doctor", "desk.offline", "worker.dry_run"]
_SERVER.set_forkserver_preload([__name__, *_SLOW_TO_IMPORT, *_OURS])
_STREAMS = ("stdin", "stdout", "stderr")


def run_forked(command, *, env, cwd, input, timeout):
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in _STREAMS]
        files[0].write_text(input)
        process = _SERVER.Process(target=_main, args=(command, env, cwd, files))
        process.start()
        process.join(timeout)
        if process.is_alive():
            process.kill()
            raise subprocess.TimeoutExpired(command, timeout)
        return subprocess.CompletedProcess(command, process.exitcode, files[1].read_text(), files[2].read_text())


def _main(command, env, cwd, files):
    from desk.cli import main

    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for number, (name, file) in enumerate(zip(_STREAMS, files, strict=True)):
        mode = "a" if number else "r"
        os.dup2(os.open(file, os.O_RDWR | os.O_CREAT | os.O_APPEND), number)
        os.set_inheritable(number, True)
        setattr(sys, name, open(number, mode, closefd=False))  # noqa: SIM115 (they last as long as the process)
    sys.argv = command
    main()
