"""The knowledge base: reading, the index, ranking and abstention. It uses the real encoders on a few articles."""

import os
import shutil
import signal
import subprocess
import sys

import pytest

from backends.encoders import inference as encoders
from backends.knowledge import Found, KnowledgeBase, embeddings
from backends.knowledge.passages import cut
from backends.knowledge.query import parse_query
from backends.knowledge.reading import read
from cases.errors import Transient
from cases.holds import Hold
from embedded import sample

EXPORT = "Exporting bookings\nHow do I export my bookings to a spreadsheet?"
LOCKS = "Door locks\nDoes Fernleaf work with the smart locks on our doors?"
URL = "https://help.example/menu"


@pytest.fixture(autouse=True)
def own_embeddings(tmp_path, monkeypatch):
    monkeypatch.setattr(embeddings, "_path", lambda: tmp_path / "embeddings.sqlite")


@pytest.fixture
def embedded(monkeypatch):
    texts, real = [], encoders.embed
    monkeypatch.setattr(encoders, "embed", lambda given, model: texts.extend(given) or real(given, model))
    return texts


def pdf(*lines):
    stream = "BT 72 720 Td " + " ".join(f"/F {size} Tf ({text}) Tj 0 -24 Td" for size, text in lines) + " ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>>",
        f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    body, table = "%PDF-1.4\n", "xref\n0 6\n0000000000 65535 f \n"
    for number, text in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{text}\nendobj\n"
    return f"{body}{table}trailer\n<</Size 6/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF".encode()


def test_a_covered_question_gets_its_article_and_link(base):
    found = base.search(EXPORT)
    best = found.sources[0]
    assert (found.answerable, found.strong, len(found.sources)) == (True, True, 5)
    assert (best.article, best.title) == ("export-bookings.md", "Export your bookings")
    assert best.url == "https://help.fernleaf.example/export-bookings"
    assert best.text.startswith("To export") and "Source" not in best.text


def test_an_uncovered_question_still_lists_articles(base):
    found = base.search(LOCKS)
    assert (found.answerable, found.strong, len(found.sources)) == (False, False, 5)


def test_a_lone_article_does_not_answer_everything(base, docs):
    for path in base.articles()[1:]:
        path.unlink()
    assert base.search(EXPORT).answerable
    assert not base.search(LOCKS).answerable


def test_copies_of_an_article_are_no_rivals_and_are_named_by_folder(base, docs):
    for name in "abcde":
        (docs / name).mkdir()
        shutil.copy(docs / "export-bookings.md", docs / name)
    (docs / "export-bookings.md").unlink()
    (docs / "invoices.md").rename(docs / "a/invoices.md")
    found = base.search(EXPORT)
    assert found.answerable and found.sources[0].article.endswith("/export-bookings.md")
    assert base.search("Where can I find my invoices?").sources[0].article == "invoices.md"


def test_the_question_is_found_at_the_end_of_a_long_mail(base):
    rambling = "The garden was lovely this spring and my aunt came to stay. " * 2000
    found = base.search(f"Hello\nHi team,\n{rambling}\nHow do I export my bookings?\n\nThanks,\nAnn")
    assert found.answerable and found.sources[0].article == "export-bookings.md"


def test_courtesies_are_no_part_of_the_query():
    mail = "Re: Quick question\nHi Sam,\n\nI hope you are well. Hi-res logos fail.\n\nBest regards,\nAnn\nInvoices Ltd"
    assert parse_query(mail).whole == "Hi-res logos fail."
    assert parse_query("Logo\nHi-res logos fail.").whole == "Logo Hi-res logos fail."


@pytest.mark.parametrize(
    "query", ["", "\n", "???", '" OR NEAR( * -', "\x00\ud800", "予約", "a" * 100_000, "help " * 9000], ids=range(8)
)
def test_odd_queries_are_not_answerable(base, query):
    assert not base.search(query).answerable


def test_the_steps_are_quoted_rather_than_the_introduction(base, docs):
    introduction = "Gift cards are a lovely way to win clients, and many salons sell gift cards at Christmas. " * 8
    steps = "1. Open Settings.\n2. Choose Vouchers.\n3. Click New and enter an amount."
    (docs / "gift.md").write_text(f"# Gift cards\n\n{introduction}\n\n## Create a gift card\n\n{steps}\n")
    assert base.search("Gift cards\nHow do I create a gift card?").sources[0].text == f"Create a gift card\n{steps}"


def test_long_sections_are_cut_between_sentences(tmp_path):
    (path := tmp_path / "a.md").write_text("# Long\n\n" + "This sentence is\nwrapped, e.g. by an editor. " * 100)
    texts = [passage.text for passage in cut(read(path).blocks)]
    assert all(len(text) <= 800 and text.startswith("This") and text.endswith("editor.") for text in texts)
    assert " ".join(texts).count("is wrapped") == 100


ARTICLES = {
    "a.md": f"---\ntitle: Menu\nurl: '{URL}'\n---\n## Prices\n\nOpen **Menu** and\ntype <name>.\n".encode(),
    "b.md": f"Menu\n====\n\n## Prices\nOpen `Menu` and type <name>.\n\n**Source:** [Help]({URL})".encode(),
    "c.HTML": f"<title>Menu | Help</title><link rel=canonical href={URL}><nav>Home</nav><h1>Menu</h1><h2>Prices</h2>"
    "<script>x()</script><p>Open <b>Menu</b>\nand type &lt;name&gt;.<footer>Legal</footer>".encode(),
    "d.txt": f"Menu\r\n\r\nPrices\r\n------\r\nOpen Menu and\r\ntype <name>.\r\nSource: {URL}\r\n".encode(),
    "e.pdf": pdf((20, "Menu"), (15, "Prices"), (11, "Open Menu and"), (11, "type <name>."), (11, f"Source: {URL}")),
}


@pytest.mark.parametrize("name", ARTICLES)
def test_every_format_reads_alike(tmp_path, name):
    (tmp_path / name).write_bytes(ARTICLES[name])
    document = read(tmp_path / name)
    passages = [(passage.heading, passage.text) for passage in cut(document.blocks)]
    assert (document.title, document.url, passages) == ("Menu", URL, [("Prices", "Open Menu and type <name>.")])


WESTERN = "The café’s menu costs €5 a month, and you can change it at any time."
RUSSIAN = "Чтобы изменить пароль, откройте настройки и нажмите кнопку внизу страницы."


@pytest.mark.parametrize(
    ("text", "encoding"),
    [*((WESTERN, name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")), (RUSSIAN, "cp1251")],
)
def test_usual_encodings_are_read(tmp_path, text, encoding):
    (tmp_path / "a.txt").write_bytes(f"Menu\n\n{text}".encode(encoding))
    assert read(tmp_path / "a.txt").blocks[0].text == text


def test_broken_files_are_reported_and_hidden_ones_skipped(base, docs):
    broken = {"a.pdf": b"%PDF-1.4 no", "b.md": b"", "c.txt": bytes(range(256)) * 9, "d.docx": b"PK", "e.pdf": pdf()}
    (docs / ".git").mkdir()
    for name, data in {**broken, ".draft.md": b"Secret", ".git/x.md": b"Secret"}.items():
        (docs / name).write_bytes(data)
    (docs / "gone.md").symlink_to("nowhere")
    (docs / "loop").symlink_to(docs)
    os.mkfifo(docs / "pipe.md")
    assert set(base.problems()) == {*broken, "gone.md"}
    assert base.search(EXPORT).answerable
    assert set(base.problems()) == {*broken, "gone.md"}
    assert len(base.articles()) == 10


def test_a_missing_folder_is_transient(base, docs):
    shutil.rmtree(docs)
    with pytest.raises(Transient, match=str(docs)) as raised:
        base.search(EXPORT)
    assert raised.value.hold == Hold.DOCS_UNAVAILABLE


def test_no_folder_or_an_empty_one_loads_no_model(tmp_path, embedded):
    for folder in (None, tmp_path):
        assert KnowledgeBase(folder, tmp_path / "index").search(EXPORT) == Found([], False, False)
    assert not embedded


def test_edits_are_followed_by_every_reader(base, docs, tmp_path):
    other = KnowledgeBase(docs, tmp_path / "index")
    assert not base.search(LOCKS).answerable and not other.search(LOCKS).answerable
    for brand in ("Acme", "Zeta"):
        (docs / "locks.md").write_text(f"# Smart door locks\n\nFernleaf works with {brand} smart locks on your doors.")
        assert all(brand in reader.search(LOCKS).sources[0].text for reader in (base, other))
    (docs / "locks.md").unlink()
    assert not base.search(LOCKS).answerable and not other.search(LOCKS).answerable


def test_only_new_text_is_embedded_even_in_a_new_home(base, docs, tmp_path, embedded):
    steps = []
    base.refresh(lambda *step: steps.append(step))
    assert steps[-1] == (6, 6)
    embedded.clear()
    (docs / "new.txt").write_text("Something new.")
    KnowledgeBase(docs, tmp_path / "another").refresh()
    assert embedded == ["new\nSomething new."]


def test_a_damaged_index_is_built_again(base, tmp_path):
    base.refresh()
    for path in tmp_path.rglob("*.sqlite"):
        path.write_bytes(b"rubbish" * 999)
    assert base.search(EXPORT).answerable


def test_a_killed_build_goes_on_where_it_stopped(base, docs, tmp_path):
    script = """if True:
        import os, pathlib, sys
        from backends.knowledge import KnowledgeBase
        from backends.knowledge import embeddings
        from backends.knowledge import index
        root = pathlib.Path(sys.argv[1])
        index._SAVE_SECONDS, embeddings._path = -1, lambda: root / "embeddings.sqlite"
        KnowledgeBase(root / "docs", root / "index").refresh(lambda done, _: done == 4 and os.kill(os.getpid(), 9))
    """
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == -signal.SIGKILL
    steps = []
    base.refresh(lambda *step: steps.append(step))
    assert steps == [(1, 2), (2, 2)]
    assert base.search(EXPORT).answerable


@pytest.mark.parametrize("question", ["How do I import bookings?", "Can I remove a colleague from my team?"])
def test_an_article_on_the_opposite_action_does_not_answer(question, tmp_path):
    assert not KnowledgeBase(sample.DOCS, tmp_path).search(question).answerable
