"""Help centres as their hosts serve them. The pages are model-written, in the structure of each host's."""

from string import Template

import httpx
import pytest

from backends.knowledge.markup import read_html
from backends.site.fetching import Answer
from backends.site.page import read_page
from tests.support.basics import ROOT

HOSTED = sorted((ROOT / "tests" / "fixtures" / "site" / "hosted").glob("*.html"))
LINKS = f"<ul>{''.join(f'<li><a href={name}>All about {name}</a></li>' for name in ('rooms', 'staff', 'hours'))}</ul>"
INTRO = "You can download every booking as a file, and open that in any spreadsheet program."
TEXTS = {
    f"<p>{INTRO}</p><h2 id=h_1>Steps</h2><ol><li><div><p>Open Reports.</p></div></li><li><p>Save.</p></li></ol>"
    "<p style='display: none'>STAFF50</p><h2>Limits</h2><p>A file holds up to 9,000 rows, the newest first.</p>": [
        *(INTRO, "Steps", "1. Open Reports.", "2. Save.", "Limits", "A file holds up to 9,000 rows, the newest first.")
    ],
    f"<p>{INTRO}</p>": [INTRO],
    f"<p>{INTRO}</p><h1>On a phone</h1><p>Tap Export.</p>": [INTRO, "On a phone", "Tap Export."],
}


def shown(page):
    reading = read_page("http://127.0.0.1/help/page", Answer(200, httpx.Headers(), page.encode()))
    document = read_html(reading.html.decode())
    return [document.title, *(block.text for block in document.blocks[1:] if block.text)]


@pytest.mark.parametrize("text", TEXTS, ids=["steps", "short", "top headings"])
@pytest.mark.parametrize("file", HOSTED, ids=lambda file: file.stem)
def test_only_the_title_and_what_the_author_wrote_are_kept(file, text):
    assert shown(Template(file.read_text()).substitute(text=text, links=LINKS)) == ["Export bookings", *TEXTS[text]]


@pytest.mark.parametrize(
    ("markup", "lines"),
    [
        (
            "<div role=table><div role=row><div role=columnheader>Plan</div><div role=columnheader>Phone</div></div>"
            "<div><div role=row><div role=cell><p>Solo</p></div><div role=cell>No</div></div></div></div>",
            ["Plan: Solo | Phone: No"],
        ),
        (
            "<div><div role=rowgroup><div role=row><div role=columnheader>Plan</div><div role=columnheader>Phone</div>"
            "</div></div><div role=table><div role=row><div role=cell>Solo</div><div role=cell>No</div></div></div>"
            "</div>",
            ["Plan: Solo | Phone: No"],
        ),
        (
            "<div><div><div><div>1</div></div><div><p>Open it.</p></div></div>"
            "<div><div><div>2</div></div><div><p>Save it.</p></div></div></div>",
            ["1. Open it.", "2. Save it."],
        ),
        (
            "<div><select><option value=o-web>Web</option><option value=o-app>App</option></select>"
            "<div class=o-web>Click it.</div><div class='o-app hidden'>Tap it.</div></div>",
            ["Web:", "Click it.", "App:", "Tap it."],
        ),
        (
            "<ul><li><a href=#a>One</a><li><a href=#b>Two</a><li><a href=#c>Three</a></ul>"
            "<p>Type this<sup role=doc-noteref><a href=#fn>*</a></sup></p>"
            "<table><tr><td><pre>1\n2</pre></td><td><pre>if a:\n  b</pre></td></tr></table>",
            ["Type this*", "if a:\n  b"],
        ),
        (
            "<div><p>Are you the owner?</p><ol><li>Press <button>Yes</button>, not <button>No</button>.</li></ol></div>"
            "<p>Prices change on <time>1 May</time>.</p><p>Updated 2024 prices are on your bill.</p>"
            "<h2 id=author>Author</h2><div class=author>The author of a booking can change it.</div>",
            [
                *("Are you the owner?", "1. Press Yes, not No.", "Prices change on 1 May."),
                *("Updated 2024 prices are on your bill.", "Author", "The author of a booking can change it."),
            ],
        ),
    ],
    ids=["table by roles", "header apart", "drawn steps", "chosen from a list", "as Jekyll builds it", "no furniture"],
)
def test_what_is_drawn_without_its_own_tags_keeps_its_meaning(markup, lines):
    page = f"<main><h1>Export</h1><div><p>{INTRO}</p>{markup}<p>That is all.</p></div></main>"
    assert shown(page) == ["Export", INTRO, *lines, "That is all."]
