"""Reads pages as a browser would, and typeset formulas as a person would."""

import html5lib

_SYMBOLS = {"⋅": "*", "arctan": "atan"}


def parsed(html):
    """Any error of syntax raises."""
    parser = html5lib.HTMLParser(strict=True, namespaceHTMLElements=False)
    return parser.parse(html) if html.startswith("<!DOCTYPE") else parser.parseFragment(html)


def name(element):
    return element.tag.rpartition("}")[2]


def linear(element, times=" "):
    """The visible text in one line. It has a bracket only where the page draws one, or stacks or raises a part."""
    parts = [linear(child, times) for child in element]
    match name(element), element.text:
        case "style", _:
            return ""
        case "mo", "|":
            return "abs(" if element.get("form") == "prefix" else ")"
        case "mo" | "mi" | "mn", text:
            return _SYMBOLS.get(text, text).replace("−", "-").replace("\N{INVISIBLE TIMES}", times)
        case "mfrac", _:
            return "(({})/({}))".format(*parts)
        case "msqrt", _:
            return f"sqrt({parts[0]})"
        case "msup", _:
            return "{}^({})".format(*parts)
        case "msub", _:
            return "{}_({})".format(*parts)
        case "msubsup" | "munderover", _:
            return "{}_({})^({})".format(*parts)
    return (element.text or "") + "".join(part + (child.tail or "") for part, child in zip(parts, element, strict=True))


def text(element):
    return " ".join(linear(element).split())


def cards(page):
    """The outermost ones."""
    return page.findall(".//div/article")


def statuses(page):
    return [card.find("header/span").text for card in page.iter("article")]
