"""Where webhooks go, and one signed request, as the Standard Webhooks specification describes it."""

import hashlib
import ssl
from datetime import UTC, datetime
from functools import cached_property

import httpx
from standardwebhooks import Webhook

from cases.errors import SettingsError, caused_by
from cases.news import News
from mail.transport.server import tls_context
from worker.setup.settings import Settings
from worker.setup.webhook_settings import HOW_TO_MAKE_A_SECRET

TIMEOUT_SECONDS = 15


class Receiver:
    """It is known by its place in the setting, since any part of its URL may be a secret."""

    def __init__(self, number: int, url: str, settings: Settings) -> None:
        self.name, self.id = f"Webhook {number}", hashlib.sha256(url.encode()).hexdigest()[:16]
        self._url, self._ca_file = url, settings.ca_file
        self._signer = Webhook(settings.webhook_secret.get_secret_value())

    def send(self, news: News) -> str:
        """Returns what went wrong, if anything did."""
        body, now = news.model_dump_json(), datetime.now(UTC).replace(microsecond=0)
        headers = {
            "Content-Type": "application/json",
            "User-Agent": "support-triage",
            "webhook-id": news.id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self._signer.sign(news.id, now, body),
        }
        answer = self._ask("POST", body, headers)
        if isinstance(answer, str):
            return answer
        redirect = ", and redirects are not followed" if 300 <= answer < 400 else ""
        return "" if 200 <= answer < 300 else f"it answers {answer}{redirect}"

    def reach(self) -> str:
        """Sends no event. Any answer will do, since a receiver need only know POST."""
        return answer if isinstance(answer := self._ask("OPTIONS", "", {}), str) else ""

    def _ask(self, method: str, body: str, headers: dict[str, str]) -> int | str:
        """The answer's status, or why there is none."""
        try:
            # As a stream, so that the answer's body, which may be endless, is never read.
            with self._http.stream(method, self._url, content=body, headers=headers) as answer:
                return answer.status_code
        except httpx.TimeoutException:
            return f"it gave no answer in {TIMEOUT_SECONDS} s"
        except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError) as error:  # their words may quote the URL
            if caused_by(error, ssl.SSLCertVerificationError):
                return "its certificate is not trusted (see TRIAGE_CA_FILE)"
            return f"it cannot be reached ({type(error).__name__})"

    @cached_property
    def _http(self) -> httpx.Client:
        # Plain http is for loopback, where a proxy from the environment would get to read the event.
        secure = self._url.lower().startswith("https:")
        return httpx.Client(timeout=TIMEOUT_SECONDS, verify=tls_context(self._ca_file), trust_env=secure)


def receivers_of(settings: Settings) -> list[Receiver]:
    urls = dict.fromkeys(settings.webhook_urls.get_secret_value().split())
    if urls and not settings.webhook_secret:
        raise SettingsError(f"TRIAGE_WEBHOOK_SECRET is not set, and webhooks are signed. {HOW_TO_MAKE_A_SECRET}.")
    return [Receiver(number, url, settings) for number, url in enumerate(urls, 1)]
