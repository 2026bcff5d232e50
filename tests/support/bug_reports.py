from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier
from uuid import uuid4

from backends.bugs import BugReport
from cases.model import now
from mail.reading.parse import parse_mail
from tests.support.basics import ADDRESS, BUG, make_mail
from worker.setup.settings_file import validated

OTHER_BUG = ("Reminder texts have the wrong time", "SMS reminders show the appointment one hour too early.")


def report(name="maya", content=BUG, minutes_ago=0, **headers):
    raw = make_mail(content, f"{name.title()} <{name}@customer.example>", **headers)
    mail = parse_mail(raw, validated({"address": ADDRESS}).ours)
    mail.arrived_at = now() - timedelta(minutes=minutes_ago)
    key = uuid4().hex[:10]
    return BugReport(key=key, case_id=key, title=content[0], description=content[1], urgency="low", mail=mail)


def at_once(*jobs):
    start = Barrier(len(jobs))

    def run(job):
        start.wait()
        return job()

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(run, jobs))
