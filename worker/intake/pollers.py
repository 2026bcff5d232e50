"""Reads all mailboxes in one process, each on its own thread, so that one that is silent stops no other."""

import threading
import time
from datetime import date
from typing import NoReturn

from redis import Redis

from mail.reading.isolated import IsolatedParser
from worker.intake.poller import Poller
from worker.queues import Waker
from worker.setup.settings import Settings


def poll_all(settings: Settings, redis: Redis, waker: Waker, since: date | None = None) -> NoReturn:
    parser = IsolatedParser(settings.ours)
    parser.start()
    threads = [
        threading.Thread(target=Poller(box, redis, waker, since, parser).run, name=box.mailbox_name, daemon=True)
        for box in settings.each_mailbox()
    ]
    for thread in threads:
        thread.start()
    # A poller outlasts its errors. Should one end all the same, so does the process, which is then started again.
    while not (ended := [thread.name for thread in threads if not thread.is_alive()]):
        time.sleep(1)
    raise RuntimeError(f"The poller of the mailbox {ended[0]} has ended.")
