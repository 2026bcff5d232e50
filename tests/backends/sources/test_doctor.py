import pytest

from worker.health.outside import _docs
from worker.setup.settings import Settings


@pytest.mark.parametrize(
    ("url", "said"), [("", "1 has no link (set docs_url)"), ("help.example.com", "0 have no link")]
)
def test_doctor_counts_the_articles_without_a_link(tmp_path, url, said):
    (docs := tmp_path / "docs").mkdir()
    (docs / "a.md").write_text("Open it.\n\nSource: https://help.example.com/a")
    (docs / "b.md").write_text("Close it.")
    (docs / "c.md").write_text("---\ndraft: true\n---\nSoon.")
    report = _docs(Settings(home=tmp_path, docs=docs, docs_url=url), every_article=True)
    assert report == f"2 articles in {docs}; {said}; drafts, partials (_name), unlisted and empty pages left out: 1"
