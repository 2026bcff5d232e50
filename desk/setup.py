"""`triage init`: writes triage.toml, asking for what is not given."""

import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import tomli_w
import typer

from cases.errors import Refused, SettingsError
from desk.model_server import where_mail_goes
from desk.terminal import warn
from mail.transport.providers import PROVIDERS
from worker.setup.settings import variable
from worker.setup.settings_file import validated

_SITE = "https://help.example.com/"
_SERVER = "http://localhost:8080/v1"
_SERVERS_MODEL = ("The model's name on that server", "my-model")
# name -> (question, example)
_QUESTIONS = {
    "address": ("The support address", "support@example.com"),
    "imap_url": ("The mailbox to read", "imaps://support@example.com@imap.example.com:993/INBOX"),
    "imap_password": ("Its password (or leave it to TRIAGE_IMAP_PASSWORD)", ""),
    "smtp_url": ("The server that sends replies", "smtps://support@example.com@smtp.example.com:465"),
    "smtp_password": ("Its password (or leave it to TRIAGE_SMTP_PASSWORD)", ""),
    "oauth": ("Whose OAuth to log in with", "google"),
    "oauth_key_file": ("A service account's key file (or none, to use a refresh token)", "service-account.json"),
    "oauth_tenant": ("The directory (tenant) ID", "example.onmicrosoft.com"),
    "oauth_client_id": ("The application (client) ID", "00001111-aaaa-2222-bbbb-3333cccc4444"),
    "oauth_client_secret": ("The client secret (or leave it to TRIAGE_OAUTH_CLIENT_SECRET)", ""),
    "oauth_refresh_token": ("The refresh token (or leave it to TRIAGE_OAUTH_REFRESH_TOKEN)", ""),
    "docs": ("The help centre's address, or a folder of help articles", "help-articles"),
    "docs_url": ("The help centre's address: it is copied, or gives a folder's articles their links", _SITE),
    "openai_url": ("A server with the OpenAI protocol, in place of Ollama", _SERVER),
    "openai_key": ("Its key, if it wants one (or leave it to TRIAGE_OPENAI_KEY)", ""),
    "model": ("An Ollama model, or hf:OWNER/NAME", "qwen2.5:1.5b"),
    "mode": ("review parks every reply, earned sends proven ones, auto all unheld ones, shadow none", "review"),
}
_SECRETS = ("imap_password", "smtp_password", "oauth_client_secret", "oauth_refresh_token", "openai_key")


def write_settings(path: Path, given: dict[str, str | None], *, force: bool) -> None:
    if path.exists() and not force:
        raise Refused(f"{path} already exists. Edit it, or replace it with `triage init --force`.")
    lines = ["# Settings for support-triage. A TRIAGE_* variable overrides the line of the same name."]
    provider = _provider(given)
    known = {name: value for name, value in given.items() if value} | ({"oauth": provider} if provider else {})
    for name in _names(provider, known):
        question, example = _SERVERS_MODEL if name == "model" and known["openai_url"] else _QUESTIONS[name]
        # A secret that the user keeps in the environment stays out of the file.
        value = known.get(name) or ("" if name in _SECRETS else os.environ.get(variable(name), ""))
        if provider and name in ("imap_url", "smtp_url"):
            example = PROVIDERS[provider].urls(known["address"] or "support@example.com")[name]
            value = value or (example if known["address"] else "")
        _check(name, value, known)
        if not value and sys.stdin.isatty() and _is_asked(name, known):
            value = _ask_for_server(known) if name == "openai_url" else _ask(name, question, example, known)
        if name == "model" and known["openai_url"]:
            _warn_of_server(known["openai_url"], value)
        if name == "docs" and _is_address(value):
            known["docs_url"], value = known.get("docs_url") or value, ""
        known[name] = value
        if name == "mode":
            value = value or "review"  # a new set-up should not write to customers unseen
        if name == "docs" and value and not Path(value).expanduser().is_dir():
            warn(f"{value} is not a folder yet. Create it, and put your help articles in it.")
        if name == "oauth_key_file" and value and not Path(value).expanduser().is_file():
            warn(f"{value} is not a file yet. Save the key there.")
        if name in ("docs", "oauth_key_file") and value and path.parent != Path():
            value = str(Path(value).expanduser().absolute())
        line = tomli_w.dumps({name: value}).strip() if value else f"# {name} = {json.dumps(example)}"
        lines += ["", f"# {'The folder of help articles' if name == 'docs' else question}", line]
    try:
        path.touch(mode=0o600)
        path.chmod(0o600)
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    except OSError as error:
        raise Refused(f"Cannot write {path}: {error.strerror}.") from None


def _provider(given: dict[str, str | None]) -> str:
    """Google or Microsoft, or "" for any other host."""
    answer = given.get("provider") or os.environ.get("TRIAGE_OAUTH", "").strip().lower()
    if not answer and not given.get("imap_url") and sys.stdin.isatty():
        question = "Who hosts the mailbox: google or microsoft (with OAuth), or other (with a password)"
        while (answer := typer.prompt(question, default="other").strip().lower()) not in (*PROVIDERS, "other"):
            warn("Answer google, microsoft or other.")
    provider = "" if answer == "other" else answer
    validated({"oauth": provider} if provider else {})
    for name, owners in (("key_file", ["google"]), ("tenant", ["microsoft"]), ("client_id", list(PROVIDERS))):
        if given.get(f"oauth_{name}") and provider not in owners:
            raise SettingsError(f"--oauth-{name.replace('_', '-')} needs --provider {' or '.join(owners)}.")
    if given.get("oauth_key_file") and given.get("oauth_client_id"):
        raise SettingsError("Give --oauth-key-file for a service account or --oauth-client-id for a user, not both.")
    return provider


def _names(provider: str, known: dict[str, str]) -> Iterator[str]:
    """The settings to write, in order. `known` grows meanwhile, as later questions depend on earlier answers."""
    yield "address"
    if not provider:
        yield from ("imap_url", "imap_password", "smtp_url", "smtp_password")
    else:
        yield from ("imap_url", "smtp_url", "oauth")
    if provider == "microsoft":
        yield from ("oauth_tenant", "oauth_client_id", "oauth_client_secret")
    if provider == "google":
        if not known.get("oauth_client_id"):
            yield "oauth_key_file"
        if not known.get("oauth_key_file"):
            yield from ("oauth_client_id", "oauth_client_secret", "oauth_refresh_token")
    yield from ("docs", "docs_url", "openai_url")
    if known["openai_url"]:
        yield "openai_key"
    yield from ("model", "mode")


def _is_asked(name: str, known: dict[str, str]) -> bool:
    """One question serves for the articles, whose answer may be a folder or an address. So does one for the model."""
    if other := {"docs": "docs_url", "openai_url": "model"}.get(name):
        return not (known.get(other) or os.environ.get(variable(other)))
    return name != "docs_url"


def _is_address(answer: str) -> bool:
    bare = re.match(r"[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}(?:/|$)", answer, re.I) and not Path(answer.split("/")[0]).exists()
    return bool(re.match(r"\s*https?://", answer, re.I) or bare)


def _check(name: str, value: str, known: dict[str, str]) -> None:
    if name == "docs" and _is_address(value):
        name = "docs_url"
    server = {"openai_url": known["openai_url"]} if known.get("openai_url") else {}  # it takes any model's name
    validated(server | {name: value} if value else {})


def _ask(name: str, question: str, example: str, known: dict[str, str]) -> str:
    default = example if name == "mode" else ""
    example = f"{_SITE} or {example}" if name == "docs" else example
    prompt = f"{question}, such as {example}" if example and not default else question
    while True:
        answer = typer.prompt(prompt, default=default, show_default=bool(default), hide_input=not example)
        try:
            _check(name, answer, known)
            return str(answer)
        except SettingsError as error:
            warn(str(error))


def _ask_for_server(known: dict[str, str]) -> str:
    """Empty if the answer names a model for Ollama, which `known` then holds."""
    question, default = _QUESTIONS["model"]
    prompt = f"{question}. For a server with the OpenAI protocol, its address, such as {_SERVER}"
    while True:
        answer = str(typer.prompt(prompt, default=default)).strip()
        name = "openai_url" if re.search(r"://|/v1/?$|^localhost:", answer) else "model"
        try:
            _check(name, answer, known)
        except SettingsError as error:
            warn(str(error))
            continue
        known[name] = answer
        return known.get("openai_url", "")


def _warn_of_server(url: str, model: str) -> None:
    if not model:
        warn("Set model to the name that the model has on that server.")
    if warning := where_mail_goes(validated({"openai_url": url} | ({"model": model} if model else {}))):
        warn(f"Warning: {warning}")
