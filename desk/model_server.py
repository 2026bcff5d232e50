"""Whether the model's server is there, and whether mail leaves the machine to get to it."""

from contextlib import suppress
from urllib.parse import urlsplit

from basics.model_address import is_cloud_model, on_own_network, on_this_machine, place_of
from cases.errors import NeedsPerson, TriageError
from cases.holds import Hold
from embedded.errors import EmbeddedError
from embedded.models import has_model, passed_on_to
from worker.health.outside import greet
from worker.setup.models import open_model, openai_server
from worker.setup.settings import Settings

_NAMES_SHOWN = 8


def probe_model(settings: Settings) -> str:
    """What is wrong, or "". The model is asked nothing, so this costs nothing."""
    try:
        if settings.openai_url:
            with (server := openai_server(settings)).client:
                server.models()
        elif not has_model(settings.ollama_url.get_secret_value(), settings.ollama_model):
            return f"Ollama does not have {settings.model}. `triage pull` fetches it."
    except (TriageError, EmbeddedError) as error:
        return str(error)
    return ""


def require_answer(settings: Settings) -> None:
    """For a server that we cannot fetch a model into. Only a call shows whether it takes this name and key."""
    if settings.openai_url:
        try:
            greet(open_model(settings))
        except NeedsPerson as error:
            if error.hold is Hold.MODEL_UNAVAILABLE:
                raise TriageError(f"{error}{other_models(settings)}") from None


def other_models(settings: Settings) -> str:
    """A sentence to add to a failure, if the name may be its cause."""
    with suppress(TriageError):
        names = openai_server(settings).models() if settings.openai_url else []
        if names and not {settings.model, f"{settings.model}:latest"} & set(names):
            more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
            return f" It does not list {settings.model}, but {', '.join(names[:_NAMES_SHOWN])}{more}."
    return ""


def where_mail_goes(settings: Settings) -> str:
    """A warning, or "" if the model runs on this machine."""
    url = (settings.openai_url or settings.ollama_url).get_secret_value()
    if not url:
        return ""  # the embedded Ollama has its cloud switched off
    places = [] if on_this_machine(url) else [place_of(url)]
    if cloud := _cloud(settings, url):
        places.append(cloud)
    if not places:
        return ""
    sent = "customers' words, your articles and the facts in `customer_fields`"
    warning = f"Mail leaves this machine: {sent} go to {' and on to '.join(dict.fromkeys(places))}"
    parts = urlsplit(url)
    if on_this_machine(url):
        return f"{warning}."
    if parts.scheme == "http":
        warning += ", unencrypted" if on_own_network(url) else ", unencrypted. Use https"
    container = not cloud and not {".", ":"} & set(parts.hostname or "")
    return f"{warning}." + (f" If {parts.hostname} is a container on this host, they stay on it." if container else "")


def _cloud(settings: Settings, url: str) -> str:
    if is_cloud_model(settings.model):
        return "Ollama's cloud (ollama.com)"
    with suppress(EmbeddedError):
        if not settings.openai_url and (host := passed_on_to(url, settings.ollama_model)):
            return f"Ollama's cloud ({host})"
    return ""
