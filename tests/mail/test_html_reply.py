import lxml.html
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mail.html_reply import as_html


def page(text):
    return lxml.html.document_fromstring(as_html(text)).body


def test_lists_keep_their_nesting_and_their_numbers():
    body = page("Do this:\n1. Open it\n   - here\n   - or there\n\n2. Save\n   and wait\n\nThen:\n\n5) Last\n* done")
    assert [child.tag for child in body] == ["p", "ol", "p", "ol", "ul"]
    assert body.xpath("ol/li/@value") == ["1", "2", "5"]
    assert body.xpath("ol/li/ul/li/text()") == ["here", "or there"]
    assert body.xpath("ol/li")[1].text_content().split() == ["Save", "and", "wait"]


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("See https://x.example/a_b?c=1&d=2.", ["https://x.example/a_b?c=1&d=2"]),
        ("(https://x.example/A_(b)), <mailto:a@x.example>", ["https://x.example/A_(b)", "mailto:a@x.example"]),
        ("[the guide](https://x.example/g)", ["https://x.example/g"]),
        ("javascript:alert(1) file:///c:/x ftp://x.example http://", []),
    ],
)
def test_web_and_mail_addresses_become_links_that_show_where_they_lead(text, links):
    body = page(text)
    assert body.xpath("//a/@href") == body.xpath("//a/text()") == links


def test_an_address_without_its_scheme_is_a_link_as_in_a_text_mail():
    body = page(r"See www.x.example/a, not a@www.x.example, www.old or C:\www.x.example.")
    assert (body.xpath("//a/@href"), body.xpath("//a/text()")) == (["https://www.x.example/a"], ["www.x.example/a"])


pieces = [r"C:\Users\_x_\*.ini", "<b>", "<img src=x>", "&amp;", "**", "`", "# ", "https://x.example/", '"', ")", "  "]


@given(st.lists(st.sampled_from([*pieces, "\nword "]), max_size=12).map("".join))
def test_text_stays_text(text):
    body = page(f"Hello {text}")
    assert body.text_content().split() == f"Hello {text}".split()
    assert {element.tag for element in body.iter()} <= {"body", "p", "br", "a"}


def test_the_page_says_its_language_and_an_english_quotation_keeps_its_direction():
    body = lxml.html.document_fromstring(as_html("CSV هو التنسيق https://x.example/\n\nClick Save.", "ar")).body
    assert dict(body.getparent().attrib) == {"lang": "ar", "dir": "rtl"}
    assert body.xpath("//p/@dir") == ["rtl", "auto"] and body.xpath("//a/@dir") == ["ltr"]


def test_a_link_ends_where_a_sentence_without_spaces_goes_on():
    body = page("詳しくはhttps://x.example/aをご覧ください。\n詳細: https://x.example/CSVの書き出し")
    assert body.xpath("//a/@href") == ["https://x.example/a", "https://x.example/CSVの書き出し"]
