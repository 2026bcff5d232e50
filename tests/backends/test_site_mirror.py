import gzip
import ssl
from functools import cache
from itertools import pairwise

import pytest

from backends.knowledge.folder import scan
from backends.site import crawl
from backends.site.errors import SiteProblem
from backends.site.mirror import Mirror
from tests.support.help_site import HelpSite, article, sitemap

NAMES = ["export", "invoices", "reminders", "staff", "hours"]
FILES = sorted(f"{name}.html" for name in NAMES)
tls = cache(ssl.create_default_context)


@pytest.fixture
def site():
    with HelpSite() as site:
        site.list_articles(*NAMES)
        yield site


@pytest.fixture
def mirror(site, tmp_path):
    return Mirror(site.url, tmp_path / "pages", tls)


def refreshed(mirror, **options):
    mirror.refresh(**options)
    return scan(mirror.folder).stamps if mirror.exists else {}


def linking(*links):
    return "".join(f"<a href='{link}'>Link</a>" for link in links)


def test_a_compressed_sitemap_is_found_through_robots_and_an_index(site, mirror):
    site.pages["/maps/1.xml.gz"] = gzip.compress(site.pages.pop("/help/sitemap.xml").encode())
    site.pages["/maps/all.xml"] = sitemap(site.url + "../maps/1.xml.gz", site.url + "../maps/all.xml", index=True)
    site.pages["/robots.txt"] = f"Sitemap: http://127.0.0.1:{site.port}/maps/all.xml"
    assert sorted(refreshed(mirror)) == FILES
    assert all(request.agent.startswith("support-triage") for request in site.requests)


def test_no_link_redirect_or_sitemap_leads_out_of_the_address(site, mirror):
    with HelpSite() as other:
        site.pages["/robots.txt"] = f"Sitemap: {other.url}sitemap.xml"
        site.pages["/help/sitemap.xml"] = sitemap(other.url + "a", other.url + "b")
        outside = [other.url, "/blog", "/helpers", "../blog", "%2e%2e/blog", "http://[", "mailto:a@example.com"]
        site.pages["/help/"] = linking(*outside, "away", "up", "old", "loop", "export#top", "export?utm_source=a")
        for name, target in {"away": other.url, "up": "/blog", "old": "staff", "loop": "loop"}.items():
            site.pages[f"/help/{name}"] = (302, {"Location": target}, "")
        assert sorted(refreshed(mirror)) == ["export.html", "staff.html"]
    assert other.requests == []
    asked = ["", "sitemap.xml", "away", "up", "old", "loop", "export", "staff"]
    assert sorted(site.paths) == sorted(["/robots.txt", *(f"/help/{name}" for name in asked)])


def test_robots_rules_and_crawl_delay_are_obeyed(site, mirror):
    site.pages["/robots.txt"] = "\ufeffUser-agent: support-triage\r\nDisallow: /help/st*\r\nCrawl-delay: 0.1\r\n"
    assert "staff.html" not in refreshed(mirror) and "/help/staff" not in site.paths
    assert min(b.at - a.at for a, b in pairwise(site.requests)) >= 0.1
    assert "1 barred by robots.txt" in mirror.summary()


def test_a_short_retry_after_is_waited_for_and_a_long_one_puts_the_next_try_off(site, mirror):
    site.pages["/help/staff"] = [(429, {"Retry-After": "1"}, ""), article("staff")]
    assert sorted(refreshed(mirror)) == FILES
    first, second = (request.at for request in site.requests if request.path == "/help/staff")
    assert second - first >= 1
    site.instead, site.requests = (503, {"Retry-After": "7200"}, ""), []
    assert sorted(refreshed(mirror)) == FILES and len(site.requests) == 1
    assert not mirror.is_due(0)


@pytest.mark.parametrize("by_links", [False, True])
def test_a_refresh_asks_conditionally_and_touches_only_what_changed(site, mirror, by_links):
    if by_links:
        del site.pages["/help/sitemap.xml"]
        site.pages["/help/"] = linking(*NAMES)
    before, site.requests = refreshed(mirror), []
    site.pages["/help/export"] = article("export", "Exports now hold every booking of the last ten years.")
    site.pages["/help/staff"] = article("staff", head="<script>build = 2</script>")
    del site.pages["/help/hours"]
    after = refreshed(mirror)
    assert [name for name in FILES if before[name] != after.get(name)] == ["export.html", "hours.html"]
    assert "hours.html" not in after and "ten years" in (mirror.folder / "export.html").read_text()
    assert {"/help/invoices", "/help/reminders"} <= {r.path for r in site.requests if r.status == 304}
    assert not mirror.is_due(60) and mirror.problem() == ""


def test_a_lost_file_or_record_is_made_good(site, mirror):
    before = refreshed(mirror)
    (mirror.folder / "export.html").unlink()
    assert sorted(refreshed(mirror)) == FILES
    mirror.folder.with_name("pages.json").write_text("{")
    assert refreshed(mirror)["staff.html"] == before["staff.html"]


def test_a_page_that_fails_is_kept_for_a_while(site, mirror, monkeypatch):
    before = refreshed(mirror)
    site.pages["/help/staff"] = (500, {}, "")
    assert refreshed(mirror) == before and "/help/staff answers 500" in mirror.summary()
    monkeypatch.setattr(crawl, "_KEPT_WITHOUT_ANSWER", 0)
    assert "staff.html" not in refreshed(mirror)


def pages_only(site, answer):
    return lambda path: site.pages.get(path, (404, {}, "")) if "." in path else answer(path)


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (lambda _: (500, {}, ""), "answers 500"),
        (lambda _: (403, {}, ""), "wants a login"),
        (lambda _: (302, {"Location": "/login?next=a"}, ""), "redirects to /login,"),
        (lambda _: article("Back soon"), "the same text"),
        (lambda path: article("Back soon", f"We are working on {path} and will be back soon."), "the same title"),
        (lambda _: "<div id=root></div><script src=app.js></script>", "JavaScript"),
    ],
)
def test_a_site_in_trouble_leaves_the_last_good_copy_until_it_is_back(site, mirror, answer, said):
    before = refreshed(mirror)
    site.instead = pages_only(site, answer)
    assert refreshed(mirror) == before
    assert said in mirror.problem() and "stays in use" in mirror.problem()
    site.instead = None
    assert refreshed(mirror) == before and mirror.problem() == ""


def test_a_server_that_is_gone_leaves_the_copy(tmp_path):
    with HelpSite() as site:
        site.list_articles(*NAMES)
        before = refreshed(mirror := Mirror(site.url, tmp_path / "pages", tls))
    assert refreshed(mirror) == before and "gives no answer" in mirror.problem()
    with pytest.raises(SiteProblem, match="Check that the site is up"):
        mirror.try_site()


def test_a_real_shrinking_must_be_accepted(site, mirror):
    before = refreshed(mirror)
    site.list_articles("export", "staff")
    assert refreshed(mirror) == before and "Only 2 of 5 articles" in mirror.problem()
    assert sorted(refreshed(mirror, accept_shrinking=True)) == ["export.html", "staff.html"]
    assert mirror.problem() == ""


@pytest.mark.parametrize(
    ("limit", "value", "left", "said"),
    [
        ("MOST_PAGES", 2, 2, "limit of 2 pages"),
        ("SITE_MEGABYTES", 0.001, 3, "limit of 0.001 MB"),
        ("PAGE_MEGABYTES", 0.001, 4, "1 too large"),
    ],
)
def test_what_is_past_a_limit_is_left_out_and_said(site, mirror, monkeypatch, limit, value, left, said):
    site.pages["/help/reminders"] = article("reminders", "Very long. " * 200)
    monkeypatch.setattr(crawl, limit, value)
    assert len(refreshed(mirror)) == left and said in mirror.summary()


def test_names_are_readable_safe_and_stay_with_their_pages(site, mirror):
    site.list_articles("api/", "caf%C3%A9/men%C3%BC.html", ".hidden", "show?id=7", "x" * 300)
    names = ["api.html", "café/menü.html", "hidden.html", "show-id-7.html", f"{'x' * 60}.html"]
    assert sorted(before := refreshed(mirror)) == names
    site.list_articles("API.html", "api/", "caf%C3%A9/men%C3%BC.html", ".hidden", "show?id=7", "x" * 300)
    after = refreshed(mirror)
    assert len(after) == 6 and before.items() < after.items()


@pytest.mark.parametrize("onward", [lambda path: path, lambda path: f"{path}a/"], ids=["circle", "chain"])
def test_redirects_without_end_are_given_up_and_named(site, mirror, onward):
    site.pages = {}
    site.instead = pages_only(site, lambda path: (302, {"Location": onward(path)}, ""))
    assert refreshed(mirror) == {} and "redirects never arrive" in mirror.problem()
    assert len(site.requests) <= 8
