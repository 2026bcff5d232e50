"""The pages are model-written."""

import pytest

from backends.knowledge.blocks import Unreadable
from backends.knowledge.folder import scan
from backends.knowledge.reading import read
from backends.knowledge.sections import sections_of

DOCS = "https://help.example.com/docs"
SITE = {"docusaurus.config.js": "", "docs/b.md": "Words.", "docs/_fee.mdx": "It is free.", "docs/form.csv": "a,b"}


@pytest.mark.parametrize(
    ("written", "seen"),
    [
        ('Press <Key mod="ctrl shift" k="p" /> or <Key arrow="up" />.', "Press ctrl+shift+p or up arrow."),
        ('Open *<Phrase ids="menu"/>* first.', "Open first."),
        ("Write {{ page.name }} or {% now %} there.", "Write {{ page.name }} or {% now %} there."),
        ("import FEE from './\\_fee.mdx' ;\n\n<FEE />", "It is free."),
        (":::note: Fees\nNone are due.:::\n\nPay later.", "Fees: None are due.\nPay later."),
        ("<pre><code>{`<b>a</b>\n\n  c`}</code></pre>", "<b>a</b>\n  c"),
        ('Look.\n\n```mermaid title="Flow"\ngraph TD\n```', "Look."),
        ("[a](b.md?x=1#y) [b](b.md/#y) [c](form.csv) [d](no page.md)", f"a ({DOCS}/b?x=1#y) b ({DOCS}/b#y) c d"),
        ("[Ring us](tel:+15550100)", "Ring us (+15550100)"),
    ],
)
def test_docusaurus_markup_reads_as_its_page_looks(shown, written, seen):
    assert shown({"docs/a.md": f"# T\n\n{written}"} | SITE) == seen


@pytest.mark.parametrize(
    ("heading", "anchor"),
    [('Seats <Badge text="Pro" />', "seats-"), (":rocket: Launch", "rocket-launch"), ("Seats \\{#own}", "own")],
)
def test_a_docusaurus_anchor_is_made_from_the_heading_as_written(site, heading, anchor):
    article = site({"docs/a.md": f"# T\n\n## {heading}\n\nWords."} | SITE)["docs/a.md"]
    assert [passage.anchor for passage in article.passages] == [anchor]


def test_quoted_code_keeps_its_indentation_across_passages(site):
    code = "mail:\n" + "\n".join(f"  box{number}:\n    - port: 993" for number in range(50))
    passages = site({"a.md": f"# T\n\n```yaml\n{code}\n```"})["a.md"].passages
    assert len(passages) > 1
    assert [section.text for section in sections_of(passages)] == [code]


@pytest.mark.parametrize(
    "text",
    [
        "Greet with {{ first_name }}, or {% if vip %}Dear{% endif %}.",
        "Add {size=large} to it, or {a => b}.",
        "Put the <script> tag in the <head> of the page. Then save.",
        "export const plan = 1",
    ],
)
def test_plain_markdown_keeps_what_only_looks_like_markup(shown, text):
    assert shown({"01-a.md": f"# T\n\n{text}"}) == text


def test_one_page_with_a_layout_costs_a_folder_no_placeholder_and_no_article(site, tmp_path):
    files = {"a.md": "---\nlayout: x\n---\nGreet with {{ name }}.", "changelog.md": "New.", "blog/b.md": "Old."}
    articles = site(files | {"_part.md": "Part."})
    assert articles.keys() == files.keys()
    assert articles["a.md"].passages[0].text == "Greet with {{ name }}."
    assert scan(tmp_path / "site").left_out == ["_part.md"]


def test_a_file_of_unclosed_braces_is_refused(tmp_path):
    (file := tmp_path / "a.mdx").write_text("{# a {% b {{< c\n" * 2000)
    with pytest.raises(Unreadable, match="braces are never closed"):
        read(file)
