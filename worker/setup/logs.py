"""Log lines name cases by id. They hold no mail text, no addresses and no secrets."""

import json
import logging
import re
import sys
import threading
import traceback
from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pydantic import SecretStr
from redis import RedisError

from basics.text import one_line
from worker.setup.settings import Settings

log = logging.getLogger(__name__)

_OURS = ("backends", "cases", "desk", "embedded", "graph", "mail", "worker")
_NEVER_SEE_MAIL = ("billiard", "celery", "kombu", "multiprocessing")  # except inside an exception
_TASK_FIELDS = ("name", "id", "description")  # in Celery's report of a failed task
_CASE = re.compile(r"case=(\S+) ?")
# Redis and its client quote the command that failed, and a command may carry a whole mail.
_QUOTED_COMMAND = re.compile(r"Command # \d+ \(.*\) of pipeline caused error: |,? with args beginning with.*", re.S)
_ADDRESS_OR_LOGIN = re.compile(r"(?<![^\s<>(/])[^\s<>(/]+@[^\s<>),;/]+")


def scrub(text: str, secrets: Collection[str] = ()) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "***")
    return _ADDRESS_OR_LOGIN.sub(_without_person, one_line(_QUOTED_COMMAND.sub("", text)))


def _without_person(found: re.Match[str]) -> str:
    in_url = found.string.endswith("//", 0, found.start())
    return found[0].rpartition("@")[2] if in_url else "[address]"


def secrets_of(settings: Settings) -> set[str]:
    return {secret for mailbox in settings.each_mailbox() for secret in _secrets_of_one(mailbox)}


def _secrets_of_one(settings: Settings) -> set[str]:
    secrets = {value.get_secret_value() for name, value in settings if isinstance(value, SecretStr)}
    urls = {url.get_secret_value() for url in (settings.redis_url, settings.ollama_url, settings.openai_url)}
    passwords = {urlsplit(url).password or "" for url in (*urls, settings.imap_url, settings.smtp_url)}
    for listed in (settings.alert_urls, settings.webhook_urls):
        secrets.update(listed.get_secret_value().split())
    return (secrets | passwords | set(map(unquote, passwords))) - {""}


class LineFormatter(logging.Formatter):
    def __init__(self, part: str, *, as_json: bool, secrets: Collection[str] = ()) -> None:
        super().__init__()
        self._part, self._as_json, self._secrets = part, as_json, secrets

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        fields = {"time": time, "level": record.levelname.lower(), "part": self._part, "logger": record.name}
        message = _message(record)
        if case := _CASE.match(message):
            fields["case"], message = case[1], message[case.end() :]
        fields["message"] = scrub(message, self._secrets)
        if record.exc_info and record.exc_info[1]:
            fields["error"] = _where_it_failed(record.exc_info[1])
        if self._as_json:
            return json.dumps(fields)
        words = [time, record.levelname, f"{self._part}:", case and f"case={case[1]}", fields["message"]]
        return " ".join(filter(None, [*words, fields.get("error")]))


def _message(record: logging.LogRecord) -> str:
    package = record.name.partition(".")[0]
    if package not in _OURS + _NEVER_SEE_MAIL or not isinstance(record.msg, str):
        return f"{record.name} reported something at {record.filename}:{record.lineno}. Its words are left out."
    # The pool's own messages name a process and how it ended.
    ours, given = package in (*_OURS, "multiprocessing"), record.args or ()
    try:
        if isinstance(given, Mapping):
            return record.msg % {name: _shown(value, ours or name in _TASK_FIELDS) for name, value in given.items()}
        return record.msg % tuple(_shown(value, ours) for value in given) if given else record.msg
    except (TypeError, ValueError, KeyError):  # logging's own report of this would print the arguments
        return record.msg


def _shown(value: object, ours: bool) -> object:
    if isinstance(value, BaseException):
        explained = type(value).__module__.partition(".")[0] in (*_OURS, "kombu") or isinstance(value, RedisError)
        return value if ours and explained else type(value).__name__
    return value if ours or isinstance(value, int | float) else "..."


def _where_it_failed(error: BaseException) -> str:
    """The type and the frames. An exception's own words may quote anything."""
    frames = reversed(traceback.extract_tb(error.__traceback__)[-12:])
    places = [f"{'/'.join(Path(frame.filename).parts[-2:])}:{frame.lineno} {frame.name}" for frame in frames]
    return type(error).__name__ + (f" at {' < '.join(places)}" if places else "")


def configure_logging(part: str, settings: Settings | None = None) -> None:
    chosen = settings.log_format if settings else None
    as_json = chosen == "json" if chosen else not sys.stderr.isatty()
    handler = logging.StreamHandler()
    handler.setFormatter(LineFormatter(part, as_json=as_json, secrets=secrets_of(settings) if settings else ()))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.lastResort = handler  # for a library's logger that does not propagate
    for package in _OURS:
        logging.getLogger(package).setLevel(logging.INFO)
    # Python would print these by itself, in full.
    logging.captureWarnings(True)
    logging.raiseExceptions = False
    sys.excepthook = lambda _, error, __: log.critical("The process crashed.", exc_info=error)
    threading.excepthook = lambda failure: log.error("A thread crashed.", exc_info=failure.exc_value)
    sys.unraisablehook = lambda failure: log.warning("A clean-up failed.", exc_info=failure.exc_value)
