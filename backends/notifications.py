"""Where alerts go: anything that Apprise has a URL for. The URLs hold secrets, so no error repeats one."""

import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, Literal

import apprise

from cases.errors import SettingsError

Level = Literal["info", "success", "warning", "failure"]


@dataclass(frozen=True)
class Alert:
    title: str
    body: str
    level: Level


class Channel:
    def __init__(self, url: str, service: Any) -> None:
        self.id = sha256(url.encode()).hexdigest()[:12]
        self.name = str(service.service_name)
        self._markdown_only = service.notify_format == apprise.NotifyFormat.MARKDOWN
        self._apprise = apprise.Apprise(service)

    def send(self, alert: Alert) -> bool:
        body, written_in = alert.body, apprise.NotifyFormat.TEXT
        if self._markdown_only:  # as Teams is. Apprise would escape the dots in a plain link.
            body, written_in = re.sub(r"(?m)^https?://\S+$", r"[Open](\g<0>)", body), apprise.NotifyFormat.MARKDOWN
        return bool(self._apprise.notify(body, alert.title, apprise.NotifyType(alert.level), body_format=written_in))


def open_channels(urls: Sequence[str], is_ours: Callable[[str], bool]) -> list[Channel]:
    logging.getLogger("apprise").disabled = True  # it logs URLs that it cannot read
    asset = apprise.AppriseAsset(
        app_id="support-triage", app_desc="support-triage", image_url_mask="", async_mode=False
    )
    channels = []
    for number, url in enumerate(urls, 1):
        wrong = f"TRIAGE_ALERT_URLS is wrong: URL number {number}"
        service: Any = apprise.Apprise.instantiate(_with_power_platform_path(url), asset)
        if service is None:
            raise SettingsError(f"{wrong} is not one that Apprise can use. docs/alerts.md has examples.")
        if any(map(is_ours, _recipients(service))):
            raise SettingsError(f"{wrong} would mail the support inbox itself. Add ?to= with another address.")
        if isinstance(headers := getattr(service, "headers", None), dict) and "mailto" in url.partition(":")[0].lower():
            headers["Auto-Submitted"] = "auto-generated"  # RFC 3834: nothing should answer it
        channels.append(Channel(url, service))
    return channels


def _with_power_platform_path(url: str) -> str:
    """Apprise's short form for Teams posts to the path of the retired hosts, unless it is told otherwise."""
    if re.match(r"workflows?://[^/]*powerplatform\.", url, re.IGNORECASE) and not re.search(
        r"[?&](?:pa|powerautomate)=", url
    ):
        return f"{url}{'&' if '?' in url else '?'}pa=yes"
    return url


def _recipients(service: Any) -> list[str]:
    """Mail services keep theirs as addresses, or as pairs of a name and an address."""
    listed = [target for name in ("targets", "cc", "bcc") for target in getattr(service, name, None) or ()]
    return [str(target[-1] if isinstance(target, tuple | list) else target).lower() for target in listed]
