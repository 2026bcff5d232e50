"""Gives its own tags to what a page only draws with boxes, or puts in place with a script."""

from itertools import takewhile

from lxml.html import Element, HtmlElement


def give_tags(body: HtmlElement) -> None:
    _place_streamed(body)
    _tag_tables(body)
    _tag_steps(body)
    _tag_listings(body)


def _place_streamed(body: HtmlElement) -> None:
    """React sends what was slow to make at the page's end, hidden, and holds its place with a template."""
    for late in body.xpath(".//div[@hidden][starts-with(@id, 'S:')]"):
        number = late.get("id")[2:]
        for place in body.xpath(".//template[@id=$whole or @id=$part]", whole=f"B:{number}", part=f"P:{number}")[:1]:
            if place.get("id").startswith("B"):  # with a stand-in, up to a closing comment
                for stand_in in list(takewhile(lambda own: own.text != "/$", place.itersiblings())):
                    stand_in.drop_tree()
            late.attrib.clear()
            place.addprevious(late)


def _tag_tables(body: HtmlElement) -> None:
    for drawn in reversed(body.xpath(".//div[@role='table' or @role='grid']")):
        rows = drawn.xpath(".//*[@role='row']")
        if not drawn.xpath(".//*[@role='columnheader']"):  # a header that stays in view lies just outside
            rows[:0] = drawn.xpath("(preceding::*[@role='row'])[last()][*[@role='columnheader']]")
        if not rows:
            continue
        drawn.addprevious(table := Element("table"))
        for row in rows:
            row.tag = "tr"
            for cell in row.iterchildren("div", "span"):
                cell.tag = "th" if cell.get("role") == "columnheader" else "td"
            del row.attrib["role"]
            table.append(row)


def _tag_listings(body: HtmlElement) -> None:
    """Code is laid out as a table to have the numbers of its lines beside it."""
    for table in body.xpath(".//table[count(.//td) = 2][count(.//td//pre) = 2]"):
        numbers, code = table.xpath(".//td//pre")
        if "".join(numbers.text_content().split()).isdecimal() and not table.xpath(".//th"):
            code.tail = None
            table.addprevious(code)
            table.drop_tree()


def _tag_steps(body: HtmlElement) -> None:
    """Boxes in a row, each of which holds its number in one box and its text in another."""
    for steps in body.xpath(".//div[count(div) > 1][count(div) = count(*)][not(div[count(div) != 2 or *[3]])]"):
        parts = [step.findall("div") for step in steps.findall("div")]
        if all(number.text_content().strip() == str(place) for place, (number, _) in enumerate(parts, 1)):
            steps.tag = "ol"
            for number, _ in parts:
                number.getparent().tag = "li"
                number.drop_tree()
