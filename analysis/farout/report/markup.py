"""Elements of a page. They are built as a tree, so no text from the data can become markup."""

from xml.etree.ElementTree import Element, tostring

from farout.wording import printable

Content = Element | str | None


def tag(name: str, /, *contents: Content, look: str = "", **attributes: str | float) -> Element:
    """`look` is the class. In an attribute's name, _ stands for a hyphen."""
    element = Element(name, {"class": look} if look else {})
    for key, value in attributes.items():
        element.set(key.replace("_", "-"), printable(value) if isinstance(value, str) else f"{value:.4g}")
    for content in contents:
        if isinstance(content, Element):
            element.append(content)
        elif content and len(element):
            element[-1].tail = (element[-1].tail or "") + printable(content)
        elif content:
            element.text = (element.text or "") + printable(content)
    return element


def as_html(element: Element) -> str:
    """In ASCII, so that it reads the same in whatever encoding it is saved or sent."""
    return tostring(element, "unicode", method="html").encode("ascii", "xmlcharrefreplace").decode()


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
