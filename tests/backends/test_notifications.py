import ssl

import pytest

from backends.notifications import Alert, open_channels
from tests.support.webhook import Webhook

HOST = "default12ab.3c.environment.api.powerplatform.invalid:443"
FLOW = "workflows/0a1b/triggers/manual/paths/invoke"
QUERY = "api-version=1&sp=%2Ftriggers%2Fmanual%2Frun&sv=1.0&sig=s3cret"


@pytest.mark.parametrize(
    ("url", "path"),
    [
        (f"https://{HOST}/powerautomate/automations/direct/{FLOW}?{QUERY}", "/powerautomate/automations/direct"),
        (
            f"https://{HOST}/powerautomate/automations/direct/cu/08/{FLOW}?{QUERY}",
            "/powerautomate/automations/direct/cu/08",
        ),
        (f"workflows://{HOST}/0a1b/s3cret", "/powerautomate/automations/direct"),
        ("workflows://prod-1.westeurope.logic.azure.invalid:443/0a1b/s3cret", ""),
    ],
)
def test_an_alert_for_teams_goes_to_the_path_that_its_host_serves(authority, ca_file, monkeypatch, url, path):
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(ca_file))
    [channel] = open_channels([url], lambda address: False)
    with Webhook(tls) as teams:
        service = channel._apprise[0]
        service.host, service.port = "127.0.0.1", teams.port
        assert channel.send(Alert("A case waits", "Since noon", "warning"))
    assert teams.paths[0].startswith(f"{path}/{FLOW}?") and "sig=s3cret" in teams.paths[0]
