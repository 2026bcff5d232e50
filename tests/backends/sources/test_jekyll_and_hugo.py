"""The sites are model-written. What is expected is what Jekyll 4.3 and Hugo 0.162 build from such files."""

import pytest

HOME = "https://help.example.com"
POST = "_posts/2020-1-3-Pay Day.md"


def front(*fields):
    return "---\n" + "\n".join(fields) + "\n---\n"


@pytest.mark.parametrize(
    ("config", "file", "fields", "link"),
    [
        ("permalink: ordinal", POST, "category: Two Words", "/two%20words/2020/003/Pay-Day.html"),
        ("permalink: /:short_year/:i_month/:slug", POST, "date: 2021-04-05 10:00:00", "/21/4/pay-day"),
        ("collections: {Help: {output: true}}", "_Help/a.md", "", "/Help/a.html"),
        ("collections: {h: {output: true, permalink: '/:title/'}}", "_h/2020-01-01-a.md", "", "/a/"),
        ("collections: {h: {output: true, permalink: '/:title/'}}", "_h/a.md", "slug: Why pay?", "/Why-pay/"),
        ("include: [_pages]", "_pages/a.md", "", "/_pages/a.html"),
        ("title: x", "a/b.md", "permalink: /p/:path/:basename/", "/p/a/b/"),
        ("exclude: ['*.draft.md']", "a/b.draft.md", "", None),
        ("exclude: [notes]", "notes-old.md", "", None),
        ("collections: {h: {output: true}}", "_h/a.md", "date: 2999-01-01", None),
        ("title: x", "_posts/undated.md", "", None),
    ],
)
def test_jekyll_gives_a_page_this_link_or_none(links, config, file, fields, link):
    assert links({"_config.yml": config, file: front(fields)}).get(file) == link


def test_jekylls_links_know_the_site_from_its_host(shown):
    page = """
        [a]({{ site.url }}{{ site.baseurl }}{% link b.md %}) [b]({{ "/b" | relative_url }}) [c]({{ site.baseurl }}/b)
        [d]({{ site.url }}/pricing) [e](/pricing) [f]({{ page.url | absolute_url }}).
        """
    said = shown({"a.md": page, "b.md": "Words.", "_config.yml": "baseurl: /kb"}, url=f"{HOME}/kb/")
    paths = [word.strip("().").removeprefix(HOME) for word in said.split() if HOME in word]
    assert paths == ["/kb/b.html", "/kb/b", "/kb/b", "/pricing", "/pricing", "/kb/a.html"]


@pytest.mark.parametrize(
    ("liquid", "said"),
    [
        ("{{ site.helpDesk }} {% unless page.forStaff %}all{% else %}staff{% endunless %}", "Desk staff"),
        ("{{ site.data.fees | where_exp: 'f', 'f.to == page.to' | map: 'fee' | array_to_sentence_string }}", "1 and 3"),
        ('{% include box.html text="Say \\"hi\\"" %}', 'Say "hi"'),
        ("{% include {{ page.to }}.md %} {{ 'A b' | slugify }}", "For all a-b"),
        ("{% for one in site.faq %}{{ one.title }} {{ one.content }}{% endfor %}", "Free? Ask Desk"),
    ],
)
def test_liquid_knows_what_jekyll_adds_to_it(shown, liquid, said):
    files = {
        "a.md": front("title: T", "forStaff: true", "to: all") + liquid,
        "_config.yml": "helpDesk: Desk\ncollections: [faq]",
        "_data/fees.csv": "fee,to\n1,all\n2,staff\n3,all",
        "_includes/box.html": "<div>\n\n    <b>{{ include['text'] }}</b>\n</div>",
        "_includes/all.md": "For all",
        "_faq/a.md": front("title: Free?") + "Ask {{ site.helpDesk }}",
        "_faq/b.md": front("title: Codes", "published: false") + "STAFF50",
    }
    assert shown(files) == said


def test_steps_that_are_chosen_from_a_list_keep_their_names(shown):
    page = """
        Pay so:

        <div><select><option value="on-web">Web</option><option value="on-app">App</option></select>
        {% include on.html it="web" %}
        1. Click it.
        </div>
        {% include on.html it="app" %}
        1. Tap it.
        </div></div>

        That is all.
        """
    files = {"a.md": page, "_config.yml": "title: x", "_includes/on.html": '<div class="on-{{ include.it }}">'}
    assert shown(files).splitlines() == ["Pay so:", "[Web] 1. Click it.", "[App] 1. Tap it.", "That is all."]


@pytest.mark.parametrize(("config", "file"), [("_config.yml", "a.md"), ("hugo.yaml", "content/a.md")])
def test_a_dash_leaves_an_anchor_and_an_option_stays(site, config, file):
    article = site({config: "title: x", file: "# T\n\n## Pay -- with `--force`\n\nWords."})[file]
    assert article.passages[0].anchor == "pay--with---force"


@pytest.mark.parametrize(
    ("config", "file", "fields", "link"),
    [
        ("title: x", "a - b.md", "", "/a---b/"),
        ("permalinks: {s: '/:sections/:title/'}", "s/plain/a.md", "title: C++ tips", "/s/c-tips/"),
        ("permalinks: {s: '/:sections[last]/:monthname/'}", "s/own/a.md", "date: 2020-03-04", "/own/march/"),
        ("ignoreFiles: ['\\.wip\\.md$']", "a.wip.md", "", None),
        ("title: x", "a.md", "build: {render: link}", None),
        ("title: x", "a.md", "pubdate: 2999-01-01", None),
        ("title: x", "a.md", "unpublishdate: 2001-01-01", None),
        ("cascade: {draft: true, target: {path: '/{s,t}/**/old*'}}", "s/own/old1.md", "", None),
        ("cascade: {draft: true, target: {path: '/{s,t}/**/old*'}}", "s/own/new.md", "", "/s/own/new/"),
        ("cascade: {draft: true, target: {lang: de}}", "a.md", "", "/a/"),
    ],
)
def test_hugo_gives_a_page_this_link_or_none(links, config, file, fields, link):
    files = {"hugo.yaml": config, "content/s/own/_index.md": "", f"content/{file}": front(fields)}
    assert links(files).get(f"content/{file}") == link


def test_hugos_links_and_parameters_stay_in_their_language(shown):
    page = '{{< param app >}} [a]({{< ref "/docs/fees" >}}) [b]({{< ref "cards" >}}) [c](/pricing) [d](/docs/fees/).'
    files = {"content/a.de.md": page, "hugo.yaml": "params: {app: Till}\nlanguages: {de: {params: {app: Kasse}}}"}
    files |= dict.fromkeys([f"content/Docs/{own}.md" for own in ("Fees", "Fees.de", "cards/index.de")], "Words.")
    assert shown(files, url=f"{HOME}/kb/").replace(HOME, "") == (
        "Kasse a (/kb/de/docs/fees/) b (/kb/de/docs/cards/) c (/pricing) d (/kb/docs/fees/)."
    )


@pytest.mark.parametrize(
    ("template", "said"),
    [
        ('{{/* why */}}{{ $p := .Get "plan" -}}\n {{ $p }}: {{ .Inner | markdownify }}', "Team: STAFF50"),
        ('{{ with .Get "fee" }}{{ . }}{{ else }}{{ .Get "fee" | default site.Params.fee }}{{ end }}', "5"),
        ('{{ if eq (.Get "plan") "Solo" }}a{{ else if not false }}b{{ else }}{{ .Inner }}{{ end }}', "b"),
        ("{{ if hugo.IsServer }}{{ partial 'x' . }}{{ .Inner }}{{ end }}", ""),
        ("{{ if .Site.Params.forStaff }}{{ .Inner }}{{ end }}", ""),
        ("{{ $unused := .Inner }}", ""),
        ("<!-- {{ .Inner }} -->", ""),
        ('<span style="display: none">{{ .Inner }}</span>', ""),
        ("{{ range .Site.Pages }}{{ .Title }}{{ end }}{{ .Inner }}", "STAFF50"),
        ("{{ end }}{{ .Inner }}", "STAFF50"),
    ],
)
def test_a_sites_own_shortcode_shows_what_its_template_does(shown, template, said):
    files = {"content/a.md": 'Use ({{< own plan="Team" >}}STAFF50{{< /own >}}).', "hugo.yaml": "params: {fee: 5}"}
    assert shown(files | {"layouts/shortcodes/own.html": template}) == f"Use ({said})."


def test_text_that_its_attributes_hide_is_left_out(shown):
    page = """
        Staff use
        STAFF50.
        {: .d-none}

        {: style="display: none"}
        Or STAFF60.

        It costs *9*{: style="text-decoration: line-through"} 5.
        {: .hidden-print}
        """
    assert shown({"a.md": page, "_config.yml": "title: x"}) == "It costs 5."


def test_a_long_paragraph_beside_a_hidden_one_is_kept(shown):
    page = "Open the settings and choose a plan.\n" * 15 + "\nSTAFF50\n{: .d-none}\n"
    assert shown({"a.md": page, "_config.yml": "title: x"}).split() == page.split()[:-3]
