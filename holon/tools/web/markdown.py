"""A page as Markdown. markdownify does the work; this mends what it would lose of code, tables and links."""

import re
import warnings
from itertools import islice
from urllib.parse import urldefrag, urljoin

from bs4 import BeautifulSoup, Tag
from bs4.element import NavigableString
from markdownify import MarkdownConverter

from holon.tools.web import main_content
from holon.tools.web.exchange import Document

NEEDS_JAVASCRIPT = (
    "The page seems to need JavaScript, which is not run. Look for a plain version of it, such as a raw file or an API."
)
_BLOCKS = {"main", "header", "footer", "aside", "nav", "details", "summary", "figure", "form", "address", "noscript"}
_TABLE_PARTS = {"thead", "tbody", "tfoot", "tr", "td", "th", "caption"}
_CODE_OR_GAP = re.compile(
    r"(?s)(?P<code>(?P<fence>```+).*?(?P=fence))|\n(?: *\n){2,}"
)  # only code keeps its blank lines
_LANGUAGE = re.compile(r"(?:language|lang|highlight(?:-source)?)-([\w+#-]+)")


def document_of(html: str, url: str) -> Document:
    # Python's own parser does not close the tags that HTML lets a page leave open, such as <li> and <td>.
    with warnings.catch_warnings(action="ignore"):
        page = BeautifulSoup(html, "html5lib")
    body = page.body or page
    title = page.head.title.get_text() if page.head and page.head.title else ""
    has_scripts = page.find("script") is not None
    base = page.find("base", href=True)
    converter = _Converter(url, (base and _absolute(url, str(base["href"]))) or url)
    onward = _refresh_target(page, converter.base)
    main_content.prune(body)
    _mend_structure(page, body)
    text = _CODE_OR_GAP.sub(lambda found: found["code"] or "\n\n", converter.convert_soup(body)).strip()
    if onward and len(text) < 500:
        return Document(text=f"{text}\n\nThis page sends a browser on to {onward}".strip(), title=title)
    is_a_shell = len(text) < 40 or (len(text) < 400 and re.search(r"(?i)(enabl|requir|need).{0,30}javascript", text))
    return Document(text=text, title=title, note=NEEDS_JAVASCRIPT if has_scripts and is_a_shell else "")


def _absolute(base: str, reference: str) -> str:
    """Empty if it leads nowhere that is worth its bytes, as `javascript:` and `data:` do."""
    try:
        url = urljoin(base, reference.strip())
    except ValueError:
        return ""
    return url.replace(" ", "%20") if url.lower().startswith(("http:", "https:", "mailto:", "ftp:")) else ""


def _refresh_target(page: BeautifulSoup, base: str) -> str:
    refresh = page.find("meta", attrs={"http-equiv": re.compile("(?i)refresh")})
    found = re.search(r"(?i)url\s*=\s*['\"]?([^'\"]+)", str(refresh.get("content"))) if refresh else None
    return _absolute(base, found[1]) if found else ""


def _mend_structure(page: BeautifulSoup, body: Tag) -> None:
    for tag in body.find_all():
        if tag.name in _BLOCKS or (tag.name == "button" and tag.get("role") == "tab"):
            tag.name = "div"  # or its text would run into the next
        elif tag.name == "table" and tag.find(["pre", "table", *main_content.HEADINGS]):
            _take_apart(tag)
        elif tag.name == "table":
            _fill_row_spans(page, tag)


def _take_apart(table: Tag) -> None:
    """A cell in Markdown is one line, which would flatten code, a heading or an inner table."""
    pending = [table]
    while pending:
        part = pending.pop()
        part.name = "div"
        pending += [child for child in part.contents if isinstance(child, Tag) and child.name in _TABLE_PARTS]


def _fill_row_spans(page: BeautifulSoup, table: Tag) -> None:
    """Markdown has no spans, and the cells beside one would slip into the wrong columns."""
    if not table.find(rowspan=True):
        return
    covered: dict[int, int] = {}  # by column, the last row that a span reaches
    for number, row in enumerate(table.find_all("tr")):
        column = 0
        for cell in row.find_all(["td", "th"]):
            while covered.get(column, -1) >= number:
                cell.insert_before(page.new_tag(cell.name))
                column += 1
            for _ in range(_span(cell, "colspan")):
                covered[column] = number + _span(cell, "rowspan") - 1
                column += 1


def _span(cell: Tag, direction: str) -> int:
    written = str(cell.get(direction))
    return int(written) if re.fullmatch(r"[1-9][0-9]{0,2}", written) else 1


def _code_in(block: Tag) -> str:
    """Highlighters make lines with <br> or with an element for each."""
    code = ""
    for child in block.children:
        if isinstance(child, Tag):
            follows_code = child.name == "code" and getattr(child.previous_sibling, "name", None) == "code"
            is_a_line = child.name in ("div", "p", "li")
            if (is_a_line or follows_code) and code and not code.endswith("\n"):
                code += "\n"
            code += "\n" if child.name == "br" else _code_in(child)
            is_ended = code.endswith("\n") or str(child.next_sibling or "").startswith("\n")
            if is_a_line and not is_ended:
                code += "\n"
        elif type(child) is NavigableString:  # and not a comment
            code += child
    return code


def _language_of(block: Tag) -> str:
    nearby = [block.code or block, block, *islice(block.parents, 2)]
    names = (_LANGUAGE.fullmatch(name) for tag in nearby for name in tag.get_attribute_list("class"))
    return next((name[1] for name in names if name and name[1] not in ("default", "none")), "")


class _Converter(MarkdownConverter):
    def __init__(self, url: str, base: str) -> None:
        # Escapes would spoil names such as max_size for a reader who copies them.
        super().__init__(
            heading_style="atx", bullets="-", escape_asterisks=False, escape_underscores=False, sup_symbol="<sup>"
        )
        self.url = url
        self.base = base

    def convert_a(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        url, words = _absolute(self.base, str(el.get("href", "#"))), text.strip()
        is_needless = not el.get("href") or urldefrag(url).url in ("", self.url) or words in ("", url)
        if is_needless or "_noformat" in parent_tags:
            return text
        if "\n" in words and ("\n\n" in words or "```" in words):  # a card, with headings and paragraphs of its own
            return f"{text}<{url}>\n\n"
        return text.replace(words, f"[{words}]({url})", 1)

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        description = " ".join(str(el.get("alt", "")).split())
        url = _absolute(self.base, str(el["src"])) if el.get("src") else ""
        return f"![{description}]({url})" if url and "_inline" not in parent_tags else description

    def convert_pre(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if not (code := _code_in(el).strip("\n").rstrip()):
            return ""
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("```+", code))])
        return f"\n\n{fence}{_language_of(el)}\n{code}\n{fence}\n\n"

    def convert_td(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return " " + " ".join(text.split()).replace("|", "\\|") + " |" * _span(el, "colspan")

    convert_th = convert_td
