"""A site's sources, through the index and the real encoders."""

import json
import re
import shutil
from pathlib import Path

import pytest

from backends.knowledge import KnowledgeBase
from embedded import sample

REPORTED = Path(__file__).parents[2] / "fixtures" / "articles"
ROWS = [json.loads(line) for line in (REPORTED / "expected.jsonl").read_text().splitlines()]
PAGE = (
    """import Fee from '@site/src/_fee.mdx';

# Payments

## Refunds {#money-back}

To refund a client, open the sale and click Refund. <Fee />

## Tips

"""
    + "Clients can add a tip for their stylist on the card reader. " * 10
)
REFUND = "Refund\nHow do I refund a client?"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    home = tmp_path_factory.mktemp("demo")
    return shutil.copytree(Path(sample.__file__).parent / "docs", home / "docs"), KnowledgeBase(home / "docs", home)


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["file"])
def test_a_reported_article_is_read_as_its_readers_see_it(demo, row):
    docs, base = demo
    copy = Path(shutil.copy(REPORTED / row["file"], docs))
    try:
        found = base.search("\n".join(row["question"]))
        assert not base.problems()
    finally:
        copy.unlink()
    if row["kind"] == "draft-article":
        assert copy.name not in [source.article for source in found.sources]
        return
    assert (found.sources[0].article, found.answerable) == (copy.name, True)
    text = f"{found.sources[0].title}\n{found.sources[0].text}"
    for _, operator, value in row["checks"]:
        assert {"has": value in text, "lacks": value not in text, "not_matches": not re.search(value, text)}[operator]


@pytest.fixture
def base(tmp_path):
    files = {"docusaurus.config.js": "", "docs/01-pay.mdx": PAGE, "src/_fee.mdx": "It is free."}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return KnowledgeBase(tmp_path / "docs", tmp_path / "index", url="https://help.example.com/")


def test_a_source_links_to_the_section_that_is_quoted(base):
    found = base.search(REFUND)
    assert found.sources[0].url == found.links[0] == "https://help.example.com/docs/pay#money-back"


def test_an_edit_to_a_partial_or_the_configuration_reaches_the_next_search(base, tmp_path):
    before = base.search(REFUND)
    (tmp_path / "src/_fee.mdx").write_text("It costs 2 euros.")
    assert base.changed(before.versions) == ["01-pay.mdx"]
    assert base.search(REFUND).sources[0].text.endswith("It costs 2 euros.")
    (tmp_path / "docusaurus.config.js").write_text("x = {docs: {routeBasePath: 'kb'}}")
    assert base.search(REFUND).sources[0].url == "https://help.example.com/kb/pay#money-back"
    assert not base.notice_edits()


def test_a_page_is_found_by_its_keywords_which_are_never_quoted(base, tmp_path):
    (tmp_path / "docs/b.md").write_text(
        "---\ntitle: Overview\nkeywords: [Zorblat]\n---\nOpen Settings and switch it on."
    )
    source = base.search("Zorblat\nDo you have Zorblat for clients?").sources[0]
    assert (source.article, source.text) == ("b.md", "Open Settings and switch it on.")
