"""Taking out of a page what is not its content. In doubt a part stays: a lost example costs more than a kept menu."""

import re
from collections.abc import Callable

from bs4 import Tag

HEADINGS = ["h1", "h2", "h3", "h4", "h5", "h6"]

_NEVER_TEXT = {"script", "style", "template", "svg", "iframe", "noframes", "canvas", "select", "input", "rp"}
_FURNITURE_TAGS = {"nav", "dialog"}
_FURNITURE_ROLES = {"navigation", "search", "menu", "menubar", "dialog", "alertdialog"}
_EDGE_TAGS = {"header", "footer"}
_HAS_ITS_OWN_EDGES = {"article", "section", "blockquote", "figure"}
_EDGE_ROLES = {"banner", "contentinfo"}
_MAY_BE_A_MENU = re.compile(r"(?i)(?<![a-z])(nav|navbar|navigation|menu|sidebar|breadcrumbs?|toc|footer)(?![a-z])")
_COOKIE_NOTICE = re.compile(r"(?i)cookie[-_]?(banner|consent|notice|bar)\b")
_LINE_NUMBERS = {"linenos", "lineno", "linenodiv", "gutter", "rouge-gutter", "line-numbers-rows", "line-number"}
_HIDING_STYLE = re.compile(r"(?i)display\s*:\s*none|visibility\s*:\s*hidden")
_PERMALINK_SIGNS = {"", "#", "¶", "§", "🔗"}


def prune(body: Tag) -> None:
    for part in _outermost(body, _is_unseen):
        part.clear()
        part.name = "span"  # `extract` would search among its siblings, of which a page may have many thousands
    furniture = _outermost(body, _is_furniture)
    if _length_of_prose(body) > sum(map(_length_of_prose, furniture)):  # otherwise the menus are all that it has
        for part in furniture:
            part.clear()
    mains = _outermost(body, _is_main)
    if len(mains) == 1 and _length_of_prose(mains[0]):
        _clear_around(mains[0], body)


def _outermost(root: Tag, is_wanted: Callable[[Tag], bool]) -> list[Tag]:
    found, pending = [], _children(root)
    while pending:
        if is_wanted(tag := pending.pop()):
            found.append(tag)
        else:
            pending += _children(tag)
    return found


def _children(tag: Tag) -> list[Tag]:
    return [child for child in tag.contents if isinstance(child, Tag)]


def _holds(tag: Tag, *names: str) -> bool:
    return tag.name in names or any(isinstance(inner, Tag) and inner.name in names for inner in tag.descendants)


def _is_main(tag: Tag) -> bool:
    return tag.name == "main" or tag.get("role") == "main"


def _is_unseen(tag: Tag) -> bool:
    if tag.name in _NEVER_TEXT or _is_line_numbers(tag):
        return True
    if tag.name == "a" and str(tag.get("href")).startswith("#"):
        return tag.get_text().strip().strip("\u200b") in _PERMALINK_SIGNS and not _holds(tag, "img")
    if tag.name == "button":
        return not _is_a_label(tag)
    is_hidden = (
        tag.get("hidden") not in (None, "until-found")
        or tag.get("aria-hidden") == "true"
        or _HIDING_STYLE.search(str(tag.get("style", "")))
    )
    # Closed tabs and folded sections are hidden too.
    return bool(is_hidden) and tag.get("role") != "tabpanel" and not _holds(tag, "pre", "table", *HEADINGS)


def _is_a_label(button: Tag) -> bool:
    """Of a tab or of a folded section, where other buttons say "Copy"."""
    heading = button.find_parent(HEADINGS)
    is_the_heading = heading is not None and _length(heading) == _length(button)
    return is_the_heading or button.get("role") == "tab" or _holds(button, "code", *HEADINGS)


def _is_line_numbers(tag: Tag) -> bool:
    is_so_called = not _LINE_NUMBERS.isdisjoint(tag.get_attribute_list("class"))
    return is_so_called and "".join(tag.get_text().split()).isdigit()


def _is_furniture(tag: Tag) -> bool:
    role, names = tag.get("role"), " ".join([str(tag.get("id", "")), *tag.get_attribute_list("class")])
    if tag.name in _FURNITURE_TAGS or role in _FURNITURE_ROLES:
        return not _holds(tag, "pre", "h1", "main")
    if tag.name in _EDGE_TAGS or role in _EDGE_ROLES:
        is_the_sites = not any(_is_main(outer) or outer.name in _HAS_ITS_OWN_EDGES for outer in tag.parents)
        return is_the_sites and not _holds(tag, "pre", "table", "main", *HEADINGS)
    if tag.name not in ("aside", "div", "ul", "ol"):
        return False
    if _COOKIE_NOTICE.search(names):
        return not _holds(tag, "pre", "table", "main", *HEADINGS) and len(tag.get_text()) < 1000
    may_be_a_menu = tag.name == "aside" or _MAY_BE_A_MENU.search(names) or tag.find_parent("header")
    return bool(may_be_a_menu) and _is_mostly_links(tag) and not _holds(tag, "pre", "table", "main", "h1")


def _is_mostly_links(tag: Tag) -> bool:
    return sum(map(_length, _outermost(tag, lambda inner: inner.name == "a"))) > 0.7 * _length(tag)


def _length(tag: Tag) -> int:
    return sum(map(len, tag.stripped_strings))


def _length_of_prose(tag: Tag) -> int:
    return _length(tag) - sum(map(_length, _outermost(tag, lambda inner: inner.name == "h1")))


def _clear_around(main: Tag, body: Tag) -> None:
    """Pages put their title, or a column of examples, outside what they call their main part."""
    inner, length = main, _length(main)
    while inner is not body and inner.parent:
        for other in _children(inner.parent):
            if other is inner or _holds(other, "pre", "table", "h1"):
                continue
            is_substantial = _holds(other, *HEADINGS) or _length(other) > max(length, 1000)
            if other.name == "footer" or not is_substantial or _is_mostly_links(other):
                other.clear()
        inner = inner.parent
