"""The pages are model-written. Links and anchors are those that Docusaurus 3.10 builds of such pages."""

import pytest

from backends.knowledge.sections import sections_of

HOME = "https://help.example.com"
GERMAN = "i18n/de/docusaurus-plugin-content-docs/current"


def config(options="", settings=""):
    own = f"{settings}url: '{HOME}', baseUrl: '/kb/', i18n: {{defaultLocale: 'en', locales: ['en', 'de']}}"
    return {"docusaurus.config.js": f"export default {{{own}, presets: [['classic', {{docs: {{{options}}}}}]]}}"}


@pytest.mark.parametrize(
    ("options", "published"),
    [
        ("exclude: ['**/_*/**', 'staff/**']", ["a.md", "b.mdx", "team/a.md"]),
        ("exclude: [...defaults, '{staff,team}/*.(md|mdx)', 'a.md']", ["b.mdx"]),
        ("exclude: ['a.md']", ["b.mdx", "staff/codes.md", "team/a.md"]),
        ("include: ['*.{md,mdx}']", ["a.md", "b.mdx"]),
        ("include: ['*.md', ...others]", ["a.md", "b.mdx", "staff/codes.md", "team/a.md"]),
    ],
)
def test_pages_that_the_plugin_leaves_out_are_not_read(links, options, published):
    files = dict.fromkeys(["docs/a.md", "docs/b.mdx", "docs/staff/codes.md", "docs/team/a.md"], "")
    assert sorted(links(files | config(options), docs="docs")) == published


def test_a_plugin_may_keep_number_prefixes(links):
    assert links({"docs/01-a.md": ""} | config("numberPrefixParser: false")) == {"docs/01-a.md": "/kb/docs/01-a"}


def test_a_translation_is_not_read_once_its_page_is_gone(links):
    files = dict.fromkeys(["docs/a.md", f"{GERMAN}/a.md", f"{GERMAN}/gone.md"], "")
    assert sorted(links(files | config()).values()) == ["/kb/de/docs/a", "/kb/docs/a"]


@pytest.mark.parametrize(
    ("page", "link", "path"),
    [
        ("docs/a.md", '<a href="/pricing">See</a>', "/pricing"),
        ("docs/a.md", "<a href={useBaseUrl('pricing')}>See</a>", "/kb/pricing"),
        ("docs/a.md", "[See](b.md?os=mac#keys)", "/kb/docs/b?os=mac#keys"),
        (f"{GERMAN}/b.md", "[See](/docs/a)", "/kb/de/docs/a"),
    ],
)
def test_links_lead_where_the_built_ones_do(shown, page, link, path):
    assert shown({page: f"{link} it.", "docs/b.md": "Words."} | config()) == f"See ({HOME}{path}) it."


def test_links_to_pages_follow_the_trailing_slash(shown):
    files = {"docs/a.md": "[Pay](/docs/b#card) [Form](/form.pdf)"} | config(settings="trailingSlash: true, ")
    assert shown(files) == f"Pay ({HOME}/kb/docs/b/#card) Form ({HOME}/kb/form.pdf)"


@pytest.mark.parametrize(
    ("headings", "anchors"),
    [
        (["## Pay", "## Pay", "## Pay 1", "## Pay"], ["pay", "pay-1", "pay-1-1", "pay-2"]),
        (["## Area in m²"], ["area-in-m"]),
        (["## ![Card](c.png) Pay", '## <img src="c.png" /> Pay'], ["card-pay", "-pay"]),
        (["## Pay", "# Other"], ["pay", ""]),
        (["## Pay", "<Part />", "## Pay"], ["pay", "pay", "pay-1"]),
    ],
)
def test_anchors_are_the_built_ones(site, headings, anchors):
    text = "import Part from './_part.md';\n\n# T\n\n" + "".join(f"{own}\n\nWords.\n\n" for own in headings)
    article = site({"docs/a.md": text, "docs/_part.md": "## _Pay_"} | config())["docs/a.md"]
    assert [passage.anchor for passage in article.passages] == anchors


def test_a_folded_heading_keeps_its_anchor_and_its_level(site):
    text = "# T\n\n## Pay\n\nBy card.\n\n<details>\n<summary>\n\n## Leave\n\n</summary>\n\nAny day.\n\n</details>"
    passages = site({"docs/a.md": text} | config())["docs/a.md"].passages
    assert [(own.heading, own.anchor) for own in passages] == [("Pay", "pay"), ("Leave", "leave")]


@pytest.mark.parametrize(
    ("written", "seen"),
    [
        ('1. Add:\n\n   ```ini title="_my_.conf"\n   port = 1\n   ```', "1. Add:\n_my_.conf:\nport = 1"),
        ('<Needs label="Rotas" plan="team" />', "Rotas (plan: team)"),
    ],
)
def test_a_codes_file_and_a_features_plan_are_kept(shown, written, seen):
    assert shown({"docs/a.md": f"# T\n\n{written}"} | config()) == seen


def test_a_long_trail_loses_whole_headings(shown):
    outer, inner = ("Outer " * 20).strip(), ("Inner " * 20).strip()
    assert shown({"a.md": f"# T\n\n## {outer}\n\n### {inner}\n\nWords."}) == f"[{inner}] Words."


def test_a_pages_last_sentence_needs_no_full_stop(site):
    text = "# T\n\n## Pay\n\n:::tip\nCards work. So do vouchers\n:::"
    (section,) = sections_of(site({"docs/a.md": text} | config())["docs/a.md"].passages)
    assert section.text == "Pay\nTip: Cards work. So do vouchers"
