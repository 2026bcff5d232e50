"""Breaks workers on purpose. Python loads it when its folder is on PYTHONPATH, so the product needs no switch."""

import os
import signal
import sys
from pathlib import Path


def take_out_the_claim():
    """A reply is recorded only once the mail server has taken it."""
    from graph.nodes.sending import _Claim

    record_delivery = _Claim.accepted

    def accepted(self):
        self.records.update(self.case_id, lambda case: case.replies.append(self.reply), even_if_late=True)
        record_delivery(self)

    _Claim.claim, _Claim.accepted = lambda self: None, accepted


def die_on_poison(deaths):
    """While that file exists, a mail with the word "poison" kills its worker, which first adds a line to the file."""
    from judgement import verdict as judging

    judge = judging.judge

    def judge_or_die(message, *arguments, **options):
        if "poison" in message.text and deaths.exists():
            deaths.write_text(f"{deaths.read_text()}{os.getpid()}\n")
            os.kill(os.getpid(), signal.SIGKILL)
        return judge(message, *arguments, **options)

    judging.judge = judge_or_die


if {"desk.daemon.part", "fast"} <= set(sys.orig_argv):
    if os.environ.get("DRILL_WITHOUT_CLAIM"):
        take_out_the_claim()
    if path := os.environ.get("DRILL_POISON"):
        die_on_poison(Path(path))
