import ssl

import httpx
import lxml.html
import pytest

from backends.knowledge.markup import read_html
from backends.knowledge.reading import read
from backends.site.fetching import Answer
from backends.site.mirror import Mirror
from backends.site.page import read_page
from backends.site.records import Lack
from tests.support.help_site import HelpSite, article

URL = "http://127.0.0.1/help/page"
PROSE = "Reminders go out by text message on the day before each booking, unless the client has opted out."


def reading(page, **headers):
    return read_page(URL, Answer(200, httpx.Headers(headers), page.encode() if isinstance(page, str) else page))


@pytest.mark.parametrize("generator", ["mkdocs", "material", "sphinx"])
def test_a_built_site_is_read_as_its_readers_see_it(generator, tmp_path):
    with HelpSite() as site:
        site.publish(generator)
        (mirror := Mirror(site.url, tmp_path / "pages", ssl.create_default_context)).refresh()
    assert sorted(path.name for path in mirror.folder.rglob("*.html")) == ["export.html", "index.html", "invoices.html"]
    document = read(file := mirror.folder / "export.html")
    text = "\n".join(block.text for block in document.blocks)
    assert document.title == "Export your bookings"
    assert document.url == site.url + ("export.html" if generator == "sphinx" else "export/")
    kept = ["1. Open Reports", "3. Save the file", "phone numbers", "XLSX", "9,000 rows", f"invoices ({site.url}"]
    assert [words for words in kept if words not in text] == []
    if generator != "sphinx":
        assert text.index("Windows") < text.index("Excel") < text.index("Mac") < text.index("Numbers")
    stored = file.read_text()
    unseen = ["STAFF50", "Internal remark", "500 rows", "rights reserved", "Welcome", "¶", "Search", "<script"]
    assert [words for words in unseen if words in stored] == []
    root = lxml.html.fromstring(stored)
    assert root.xpath("//h2/@id") == ["download-a-file", "formats-by-plan"]
    assert (root.get("lang"), root.xpath("//img/@alt")) == ("en", ["the gear icon"])
    assert root.xpath("//table//th//text()") == ["Plan", "Format"]


def test_the_article_is_found_on_a_page_that_does_not_mark_it():
    menu = "".join(f"<li><a href='/help/{n}'>Another article, number {n}</a></li>" for n in range(6))
    found = reading(
        f"""<body><div class=top><h1>Acme</h1><p>Try Acme Plus</p></div><div class=left><ul>{menu}</ul></div>
        <div class=right><h1>Reminders</h1><div class=content><p>{PROSE}</p><h2 id=off>Switching them off</h2>
        <p>Open the client's card and clear the box, which takes effect from the next booking on.</p>
        <p>They are sent at ten in the morning, in the time zone of your salon, and cost nothing on any plan.</p></div>
        <div id=comments><p>I just rang them and got a year for free, so you should all try that too.</p></div></div>
        <div class=bottom>Acme Ltd, 1 High Street</div></body>"""
    )
    assert found.title == "Reminders" and PROSE in found.words and b'<h2 id="off">' in found.html
    assert [words for words in ("Another article", "for free", "High Street", "Plus") if words in found.words] == []


def test_the_sites_name_in_a_top_heading_is_not_taken_for_the_articles_title():
    found = reading(f"<title>Reminders | Acme</title><h1>Acme</h1><main><h2>Reminders</h2><p>{PROSE}</p></main>")
    assert found.title == "Reminders" and "Acme" not in found.words


def test_what_opens_at_a_click_is_kept_with_its_name():
    found = reading(
        f"""<article><h1>Apps</h1><p>{PROSE}</p>
        <div><ul role=tablist><li role=tab>iOS</li><li role=tab>Android</li></ul>
        <div><div role=tabpanel>Use the App Store.</div> <div role=tabpanel hidden>Use Google Play.</div></div></div>
        <button aria-expanded=false aria-controls=a>Is it free?</button> <div id=a hidden>Yes, it is.</div>
        <section id=comments><h2>Comments</h2><p>Staff can comment on a booking.</p></section>
        <section class=article-comments><h2>Comments</h2><p>Use code FREE.</p></section></article>"""
    )
    words = found.words.replace(" ", "")
    assert "iOS:UsetheAppStore.Android:UseGooglePlay.Isitfree?Yes,itis." in words
    assert "Staff can comment" in found.words and "FREE" not in words


def test_a_page_may_omit_its_body_tag():
    page = f"<!doctype html><title>A</title><section><h1>A</h1><p>{PROSE}</p></section>"
    assert PROSE in reading(page).words and read_html(page).blocks[-1].text == PROSE


def test_text_that_the_pages_own_style_hides_is_left_out():
    rules = """@import 'a.css'; /* ours */ .staff, p#old { display: none } .tab, .page { display: none }
        .tab.open { display: block } @media print { .a { color: red } .wide { display: none } }"""
    found = reading(
        f"""<style>{rules}</style><article><div class=page><h1>Codes</h1><p>{PROSE}</p><p class='x staff'>STAFF50</p>
        <p id=old>OLD10</p><p class='tab open'>Tabbed</p><p class=wide>Unprinted</p></div></article>"""
    )
    assert found.words.endswith(f"{PROSE} TabbedUnprinted")


def test_an_authors_list_of_links_stays_and_a_menu_beside_it_goes():
    def links(*names):
        return f"<ul>{''.join(f'<li><a href=/{name}>The page for {name}</a></li>' for name in names)}</ul>"

    found = reading(
        f"""<div role=main><div><h3>More</h3>{links("Staff", "Hours", "Rooms")}</div>
        <section><h1>Apps</h1><p>{PROSE} <a role=doc-noteref href=#f1>[1]</a></p>
        <section><h2>Get it</h2>{links("Windows", "Mac", "Linux")}</section></section></div>"""
    )
    assert "Linux" in found.words and "Rooms" not in found.words
    assert "[1]" in found.words and b"#f1" not in found.html


def test_translations_and_a_masked_address_are_kept():
    masked = "<a href='/cdn-cgi/l/x' data-cfemail='016041632f626e'>[email protected]</a>"
    found = reading(article("Hi", f"{PROSE} Write to {masked}.", "<link rel=alternate hreflang=nl href=../nl/page>"))
    assert "Write to a@b.co." in found.words and b'hreflang="nl" href="http://127.0.0.1/nl/page"' in found.html


@pytest.mark.parametrize("charset", ["utf-8", "utf-16", "windows-1252"])
def test_a_page_reads_the_same_in_any_charset(charset):
    page = article("Café", head=f"<meta charset={charset}>").encode(charset)
    assert reading(page).html == reading(article("Café")).html


@pytest.mark.parametrize(
    ("page", "headers", "lack"),
    [
        (article("A", head="<meta name=ROBOTS content='NoIndex, follow'>"), {}, Lack.NOINDEX),
        (article("A"), {"x-robots-tag": "none"}, Lack.NOINDEX),
        (article("A"), {"x-robots-tag": "otherbot: noindex"}, None),
        (article("A"), {"x-robots-tag": "max-image-preview: none"}, None),
        (article("A", head="<meta http-equiv=refresh content='0; url=b'>"), {}, Lack.MOVED),
        ("<div id=app>Loading the help centre, please wait...</div><script src=a.js></script>", {}, Lack.SCRIPTS),
        ("<h1>Sign in</h1><p>Please sign in to read this.</p><form><input type=password></form>", {}, Lack.LOGIN),
        ("<main><h1>All</h1><a href=a>How to export all of your bookings</a></main>", {}, Lack.TEXT),
        ("", {}, Lack.TEXT),
    ],
)
def test_a_page_that_is_no_article_says_why(page, headers, lack):
    assert reading(page, **headers).lack is lack
