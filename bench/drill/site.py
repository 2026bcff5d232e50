"""Everything that the drill runs: the services, and the product's commands as a team would start them."""

import os
import subprocess
import sys
import threading
import time
from collections import defaultdict
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path

import psutil
import trustme
from redis import RedisError

from bench.drill.imap_relay import ImapRelay
from bench.drill.letters import write
from bench.drill.smtp_server import SmtpServer
from cases.conversation import link
from cases.model import IN_PROGRESS, Status
from cases.storage.checkpoints import OFFICIAL, PLAIN, saver_name
from cases.storage.store import CaseStore
from embedded import sample
from embedded.ports import free_port, is_listening
from tests.support.basics import ADDRESS, QUESTION, ROOT
from tests.support.command import Command, alive
from tests.support.dovecot import Dovecot
from tests.support.redis_server import RedisServer

SABOTAGE = Path(__file__).with_name("sabotage")
FAST_WORKERS = ("fast-1", "fast-2")
WORKERS = (*FAST_WORKERS, "model")
DONE_FOLDER = "Done"
_ASK_AGAIN_SECONDS = 8
_COMMANDS = {
    "poller": ["poll"],
    "beat": ["beat"],
    "model": ["work", "--queue", "model"],
    **{name: ["work", "--queue", "fast"] for name in FAST_WORKERS},
}


class GaveUp(Exception):
    """The drill waited in vain."""


class Triage(Command):
    """The command from this source tree, with more variables."""

    def __init__(self, folder, values, **variables):
        super().__init__(folder, values)
        self._variables = {"PYTHONPATH": os.pathsep.join(map(str, [SABOTAGE, ROOT]))} | variables

    def environment(self, **extra):
        return super().environment(**self._variables | extra)


def descendants(process):
    try:
        return list(filter(alive, process.children(recursive=True)))
    except psutil.NoSuchProcess:
        return []


def signal_all(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):  # psutil also refuses an id that another process has since taken
            process.send_signal(number)


def connections(process):
    try:
        return [connection for connection in process.net_connections("tcp4") if connection.raddr]
    except (psutil.NoSuchProcess, psutil.AccessDenied):
        return []


class Site:
    def __init__(self, folder, options):
        self.folder, self.options = folder, options
        self.letters = {}  # sender -> each letter delivered so far
        self.vanished = set()  # the senders of those that have left the inbox
        self.closing = threading.Event()
        self.locks = defaultdict(threading.Lock)
        self.commands, self.frozen = {}, None
        self._started, self._numbers = [], count(options.mails)
        self._probes, self._probed_at = [], 0

    def __enter__(self):
        with ExitStack() as stack:
            self.redis = stack.enter_context(RedisServer(self.folder, modules=self.options.saver == "official"))
            self.store = CaseStore(self.redis.client)
            self.smtp = stack.enter_context(SmtpServer())
            dovecot = stack.enter_context(Dovecot(trustme.CA().issue_cert("127.0.0.1")))
            self.imap, self.account = stack.enter_context(ImapRelay(dovecot.port)), dovecot.account()
            # While we are alone: if another client logs in meanwhile, Dovecot may say that the folder already exists.
            with self.account.client() as client:
                client.create_folder(DONE_FOLDER)
            self._ollama_port = free_port()
            self.start_ollama()
            stack.callback(self.kill_ollama)
            without_claim = "1" if self.options.without_claim else ""
            self.triage = Triage(self.folder, self._settings(), DRILL_WITHOUT_CLAIM=without_claim)
            stack.callback(self._end_commands)
            for name in _COMMANDS:
                self.commands[name] = self.start(name)
            self.until("the poller to start", lambda: "First start" in self.triage.log.read_text())
            if saver_name(self.redis.client) != {"plain": PLAIN, "official": OFFICIAL}[self.options.saver]:
                raise GaveUp(f"The product did not choose the {self.options.saver} saver.")
            self.until_a_question_is_answered()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def _settings(self):
        return self.account.settings | {
            "imap_url": f"imap://{self.account.user}@127.0.0.1:{self.imap.port}/INBOX",
            "smtp_url": self.smtp.url,
            "redis_url": self.redis.url,
            "ollama_url": f"http://127.0.0.1:{self._ollama_port}",
            "model": "scripted",
            "home": self.folder / "home",
            "address": ADDRESS,
            "docs": sample.DOCS,
            "fast_workers": self.options.pool,
            "outside_workers": self.options.pool + 1,  # with the default --pool, as shipped
            "poll_seconds": 10,  # also how often replies are filed in Sent
            "settle_seconds": 0,
            "auto_replies_per_hour": 1_000_000,
        }

    def start(self, name, *more):
        with self.locks["starting"]:
            if self.closing.is_set():
                raise GaveUp("The drill is ending.")
            self._started.append(process := psutil.Process(self.triage.start(*_COMMANDS[name], *more).pid))
        return process

    def _end_commands(self):
        with self.locks["starting"]:
            self.closing.set()
        for process in self._started:
            signal_all([process, *descendants(process)], 9)

    def start_ollama(self):
        command = [sys.executable, "-m", "bench.drill.ollama", str(self._ollama_port)]
        self._ollama = subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.until("Ollama to start", lambda: is_listening(self._ollama_port))

    def kill_ollama(self):
        self._ollama.kill()
        self._ollama.communicate()

    def deliver(self, letter):
        self.letters[letter.sender] = letter
        self.account.deliver(letter.raw)
        return letter

    def write(self, kind, content):
        return write(kind, next(self._numbers), content)

    def question(self):
        """One more routine question, which needs every part and every service. Reviewers never reject it."""
        return self.write("probe", QUESTION)

    def case_of(self, letter):
        return next(iter(self.store.linked([link(letter.sender, letter.message_id)])), None)

    def in_progress(self):
        return self.store.with_status(*IN_PROGRESS)

    def until(self, what, probe, every=0.2):
        """Well past the limit, so that a slow recovery is measured and not only noticed."""
        seconds = self.options.limit + 60
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not self.closing.is_set():
            with suppress(RedisError):
                if result := probe():
                    return result
            time.sleep(every)
        raise GaveUp(f"Waited {seconds:g} s for {what}.")

    def until_a_question_is_answered(self):
        """One that is delivered from now on, with no person's help.

        A later fault may park or stall it, so every few seconds another follows. All who wait share those.
        """
        first = len(self._probes)

        def answered():
            for letter in self._probes[first:]:
                arrived = any(arrival.automatic for arrival in self.smtp.arrivals[letter.sender])
                if arrived and self.case_of(letter).status is Status.SENT:
                    return True
            if len(self._probes) == first or time.monotonic() > self._probed_at + _ASK_AGAIN_SECONDS:
                self._probed_at = time.monotonic()
                self._probes.append(letter := self.question())
                self.deliver(letter)
            return False

        self.until("a new question to be answered", answered)
