"""`triage demo`: the real daemon on an invented company's mail, all on loopback."""

import os
import secrets
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from basics.loopback import is_loopback
from basics.model_address import is_cloud_model
from cases.errors import TriageError
from cases.holds import explain
from cases.model import IN_PROGRESS, Case, Status
from cases.storage.cursor import load_cursor
from cases.storage.reviewers import Reviewers
from cases.storage.store import CaseStore
from desk import past_answers
from desk.actions import Reviewer
from desk.connections import Connections
from desk.daemon.preparing import prepare_encoders
from desk.daemon.supervising import ALL_PARTS, Daemon, running, stop_on_signals
from desk.review import review_queue
from desk.terminal import print_cases, print_section, say, warn
from embedded import sample
from embedded.mailbox import LoopbackMailbox
from embedded.scratch_home import scratch_home
from worker.intake.poller import cursor_name
from worker.setup.settings import Settings
from worker.setup.settings_file import validated

DEMO_MODEL = "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct"
_STALL_SECONDS = 600


def run_demo() -> None:
    stop_on_signals()
    with ExitStack() as stack:
        home = stack.enter_context(scratch_home())
        log = home / "daemon.log"
        output = stack.enter_context(log.open("ab"))
        mailbox = stack.enter_context(LoopbackMailbox(output))
        connections = stack.enter_context(Connections(_settings(home, mailbox)))
        store = CaseStore(connections.redis())
        prepare_encoders(connections.settings)
        connections.fetch_model()
        daemon = stack.enter_context(running(connections, ALL_PARTS, output=output))
        stack.enter_context(_supervised(daemon))
        settings = connections.settings

        deadline = time.monotonic() + 60
        while load_cursor(store.redis, cursor_name(settings.imap)) is None:
            _pause(deadline, log)
        mails = sample.sample_mails()
        say(
            f"Fernleaf, an invented scheduling app, gets {len(mails) + 1} mails. The model is {settings.model}.", "bold"
        )
        watcher = _Watcher(store, log)
        for raw in mails:
            mailbox.deliver(raw)
        before, after = sample.sample_mails("learning")
        mailbox.deliver(before)
        watcher.until_settled(len(mails) + 1)
        _learn(store, settings)
        mailbox.deliver(after)
        watcher.until_settled(len(mails) + 2)
        if sys.stdin.isatty() and sys.stdout.isatty() and store.needing_person():
            _offer_the_page(stack, store, settings)
            input("\nPress Enter to review the rest here, or to end the demo. ")
            watcher.review(Reviewer(store, settings))
        say(f"\nReplies received by the loopback SMTP server: {len(mailbox.received)}", "bold")
        say(f"Waiting for a person: {len(waiting := store.needing_person())}", "bold")
        if waiting:
            print_cases(waiting)
        say("\nThe demo's data is now deleted. `triage init` sets up your own mailbox.")


def _learn(store: CaseStore, settings: Settings) -> None:
    say(
        "\nNo article speaks of tax returns, but the team has answered that before. `triage learn` reads it.",
        "bold",
    )
    exchanges = past_answers.read_taught(sample.PAST_ANSWERS).exchanges
    say(past_answers.as_text(past_answers.learn_answers(store.redis, settings, exchanges, len(exchanges))))
    say("Now another customer asks, in other words.", "bold")


def _offer_the_page(stack: ExitStack, store: CaseStore, settings: Settings) -> None:
    from desk.web.app import serving

    Reviewers(store.redis).add("demo", password := secrets.token_hex(5))
    address = stack.enter_context(serving(store, settings, "127.0.0.1", 0))
    say(f"\nReview the parked cases at {address} as demo, with the password {password}", "bold")


def _settings(home: Path, mailbox: LoopbackMailbox) -> Settings:
    """Of the user's own settings only the model counts, so the demo cannot touch their mailbox or their Redis."""
    model = os.environ.get("TRIAGE_MODEL") or DEMO_MODEL
    if model != DEMO_MODEL and (os.environ.get("TRIAGE_OPENAI_URL") or is_cloud_model(model)):
        warn("TRIAGE_MODEL names a model on another server, so the demo uses its own.")
        model = DEMO_MODEL
    values = {
        "home": home,
        "address": sample.ADDRESS,
        "name": sample.NAME,
        "signature": sample.SIGNATURE,
        "docs": sample.DOCS,
        "customers_file": sample.CUSTOMERS,
        "hold_tiers": "Enterprise",
        "imap_url": mailbox.imap_url,
        "imap_password": mailbox.password,
        "smtp_url": mailbox.smtp_url,
        "poll_seconds": 2,
        "settle_seconds": 0,
        "model": model,
        "model_timeout": 300,
    }
    settings = validated(values | {"ollama_url": os.environ.get("TRIAGE_OLLAMA_URL", "")})
    if settings.ollama_url and not is_loopback(urlsplit(settings.ollama_url.get_secret_value()).hostname or ""):
        warn("TRIAGE_OLLAMA_URL is on another machine, so the demo starts its own Ollama.")
        return validated(values)
    return settings


@contextmanager
def _supervised(daemon: Daemon) -> Iterator[None]:
    """In the background, because the foreground waits for the user."""
    stopping = threading.Event()

    def supervise() -> None:
        while not stopping.wait(0.3):
            daemon.keep_running()

    thread = threading.Thread(target=supervise)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def _pause(deadline: float, log: Path) -> None:
    if time.monotonic() > deadline:
        raise TriageError(f"The demo stalled. The daemon's log ends:\n{log.read_text(errors='replace')[-2000:]}")
    time.sleep(0.2)


class _Watcher:
    def __init__(self, store: CaseStore, log: Path) -> None:
        self._store, self._log = store, log
        self._shown: set[tuple[str, int, Status]] = set()
        self._started = time.monotonic()

    def until_settled(self, count: int = 0) -> list[Case]:
        """Print each outcome as it comes, and return those printed."""
        printed, deadline = [], time.monotonic() + _STALL_SECONDS
        while True:
            cases = self._store.with_status(*Status)
            settled = [case for case in cases if case.status not in IN_PROGRESS]
            for case in settled:
                if (case.id, case.revision, case.status) not in self._shown:
                    self._shown.add((case.id, case.revision, case.status))
                    self._print(case)
                    printed.append(case)
                    deadline = time.monotonic() + _STALL_SECONDS
            if len(settled) == len(cases) >= count:
                return printed
            _pause(deadline, self._log)

    def review(self, reviewer: Reviewer) -> None:
        """Again for as long as redrafts come back."""
        going_on = True
        while going_on:
            reached_the_end = review_queue(reviewer)
            going_on = any(case.needs_person for case in self.until_settled()) and reached_the_end

    def _print(self, case: Case) -> None:
        labels = ", ".join(filter(None, [case.intent, case.urgency, case.ticket]))
        title = f"[{time.monotonic() - self._started:3.0f} s] {case.status.upper()}: {case.mail.subject}"
        lines = [case.replies[-1].text] if case.status is Status.SENT else [case.ignored_because]
        if case.needs_person:
            lines = [explain(name, detail) for name, detail in case.holds.items()]
            lines += [f"Customer: {case.customer['company']}, {case.customer['tier']}"] if case.customer else []
            lines += ["", case.draft] if case.requests else []
        print_section(f"{title} ({labels})" if labels else title, *lines)
