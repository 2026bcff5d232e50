import ssl
from datetime import datetime
from functools import partial

import pytest

from backends.site.mirror import Mirror
from mail.transport.server import tls_context
from tests.support.help_site import HelpSite, sitemap


@pytest.fixture
def copy(tmp_path):
    def copied(url, ca_file=None):
        (mirror := Mirror(url, tmp_path / "pages", partial(tls_context, ca_file))).refresh()
        return mirror

    return copied


def secured(certificate):
    site, tls = HelpSite(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate.configure_cert(tls)
    site._server.socket = tls.wrap_socket(site._server.socket, server_side=True)
    site.url = site.url.replace("http:", "https:")
    site.list_articles("export", "staff")
    return site


@pytest.mark.parametrize("by_variable", [False, True])
def test_a_trusted_site_is_copied_though_it_lists_http_addresses(copy, authority, ca_file, monkeypatch, by_variable):
    if by_variable:
        monkeypatch.setenv("SSL_CERT_FILE", str(ca_file))
    with secured(authority.issue_cert("127.0.0.1")) as site:
        plain = site.url.replace("https:", "http:")
        site.pages["/help/sitemap.xml"] = sitemap(plain + "export", plain + "old")
        site.pages["/help/old"] = (301, {"Location": plain + "staff"}, "")
        mirror = copy(site.url, None if by_variable else ca_file)
    assert mirror.state().articles == 2 and f'href="{site.url}staff"' in (mirror.folder / "staff.html").read_text()


@pytest.mark.parametrize(
    ("host", "until", "is_trusted", "why"),
    [
        ("127.0.0.1", None, False, "unable to get local issuer"),
        ("127.0.0.1", datetime(2020, 1, 1), True, "has expired"),
        ("help.example.com", None, True, "not valid for '127.0.0.1'"),
    ],
)
def test_a_bad_certificate_is_named_with_its_fault(copy, authority, ca_file, host, until, is_trusted, why):
    with secured(authority.issue_cert(host, not_after=until)) as site:
        problem = copy(site.url, ca_file if is_trusted else None).problem()
    assert why in problem and "TRIAGE_CA_FILE" in problem and site.requests == []


def test_an_address_that_has_moved_to_https_says_which_to_set(copy, authority, ca_file):
    with secured(authority.issue_cert("127.0.0.1")) as site, HelpSite() as old:
        old.instead = lambda path: (301, {"Location": site.url.removesuffix("/help/") + path}, "")
        problem = copy(old.url, ca_file).problem()
    assert f"redirects to {site.url}," in problem and "set TRIAGE_DOCS_URL to it" in problem
