"""The bare skeleton: our Celery settings, Redis, saver and graph shape, with no case store and no judging.

A plain loop fetches from IMAP, twenty mails at a time, and parses each with the standard library. The nodes are empty,
except that `send` hands a fixed reply to SMTP.
"""

import smtplib
import sys
from email import message_from_bytes
from email.utils import parseaddr
from functools import cache
from typing import TypedDict

from imapclient import IMAPClient
from langgraph.graph import END, START, StateGraph
from langgraph.types import interrupt

from cases.storage.checkpoints import open_saver
from cases.storage.connection import connect
from graph.wiring import build_graph
from tests.support.basics import ADDRESS
from tests.support.dovecot import PASSWORD
from worker import queues

DONE, TASK = "skeleton:done", "skeleton.advance"
KIND = "X-Kind"  # the header that tells it a mail's way
_JUDGED = ["read", "plan", "classify", "search_docs", "prepare"]
# The way that each kind of mail takes through the real graph.
WAYS = {
    "question": [*_JUDGED, "draft", "check", "send"],
    "bug": [*_JUDGED, "check", "send"],
    "feature": [*_JUDGED, "check", "send"],
    "billing": [*_JUDGED, "check", "review"],
    "automated": ["read"],
}


class State(TypedDict):
    kind: str
    sender: str
    mail: str


def build(saver, smtp_port):
    def send(state):
        with smtplib.SMTP("127.0.0.1", smtp_port, "localhost") as smtp:
            smtp.sendmail(ADDRESS, [state["sender"]], "Subject: Re\r\n\r\nThank you.\r\n")
        return {}

    def following(node):
        def route(state):
            if node == "classify" and state["kind"] == "bug":
                return ["search_docs", "track_bug"]
            way = [*WAYS[state["kind"]], END]
            return "prepare" if node == "track_bug" else way[way.index(node) + 1]

        return route

    builder, nodes = StateGraph(State), {"review": lambda state: interrupt("review"), "send": send}
    for node in (name for name in build_graph(None).nodes if not name.startswith("__")):
        builder.add_node(node, nodes.get(node, lambda state: {}))
        builder.add_conditional_edges(node, following(node))
    builder.add_edge(START, "read")
    return builder.compile(checkpointer=saver)


def poll(url, imap_port, user):
    app, newest = queues.make_app(url), 0
    with IMAPClient("127.0.0.1", imap_port, ssl=False) as imap:
        imap.login(user, PASSWORD)
        while True:
            imap.select_folder("INBOX", readonly=True)
            uids = [uid for uid in imap.search(["UID", f"{newest + 1}:*"]) if uid > newest]
            for start in range(0, len(uids), 20):
                for newest, item in sorted(imap.fetch(uids[start : start + 20], ["BODY.PEEK[]"]).items()):
                    mail = message_from_bytes(item[b"BODY[]"])
                    state = {"kind": mail[KIND], "sender": parseaddr(mail["From"])[1], "mail": item[b"BODY[]"].decode()}
                    app.send_task(TASK, [str(newest), state], queue=queues.FAST)
            if not uids:
                imap.idle()
                imap.idle_check(5)
                imap.idle_done()


def work(url, queue, processes, smtp_port):
    app, redis = queues.make_app(url), connect(url)
    graph = cache(lambda: build(open_saver(redis), smtp_port))

    @app.task(name=TASK)
    def advance(thread, state):
        config = {"configurable": {"thread_id": thread}}
        graph().invoke(state, config, durability="sync", interrupt_before=["draft" if queue == queues.FAST else "send"])
        if state and state["kind"] == "question":
            app.send_task(TASK, [thread, None], queue=queues.MODEL)
        elif queue == queues.MODEL:
            app.send_task(TASK, [thread, None], queue=queues.FAST)
        else:
            redis.incr(DONE)

    app.set_default()
    quietly = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True, "quiet": True}
    app.Worker(queues=[queue], hostname=queue, pool_cls="prefork", concurrency=processes, **quietly).start()


if __name__ == "__main__":
    url, part, *more = sys.argv[1:]
    if part == "poller":
        poll(url, int(more[0]), more[1])
    work(url, part, *map(int, more))
