"""What the benchmarks with a real model share."""

import json
import tempfile
from contextlib import contextmanager
from email.message import EmailMessage
from pathlib import Path

from desk.connections import Connections
from desk.daemon.demo import DEMO_MODEL
from desk.daemon.preparing import prepare_encoders
from worker.setup.services import Services, open_model
from worker.setup.settings_file import validated


def add_arguments(parser):
    parser.add_argument("data", type=Path, help="a folder with kb/, retrieval.jsonl and intent.jsonl")
    parser.add_argument("--model", default=DEMO_MODEL)


def read_jsonl(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def as_mail(subject, body):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "Sam <sam@customer.example>", "support@example.com", subject
    message.set_content(body)
    return message.as_bytes()


class CountingModel:
    def __init__(self, model):
        self.model, self.calls = model, 0

    def ask(self, *arguments):
        self.calls += 1
        return self.model.ask(*arguments)


@contextmanager
def real_services(arguments, **settings):
    """The product's own services, on an embedded Ollama and the data's articles."""
    with tempfile.TemporaryDirectory() as home:
        values = {"home": home, "docs": arguments.data / "kb", "model": arguments.model, "model_timeout": 300}
        with Connections(validated(values | settings)) as connections:
            prepare_encoders(connections.settings)
            connections.fetch_model()
            yield Services(connections.settings, None, CountingModel(open_model(connections.settings)))
