"""What a body is, whatever the server calls it, and the text in it."""

import gc
import re
from contextlib import suppress

import webencodings  # type: ignore[import-untyped]

from holon.core.images import is_image
from holon.core.text import sniff_encoding
from holon.system.time_limit import OutOfTime, time_limit
from holon.tools.web import bare_text
from holon.tools.web.download import Download
from holon.tools.web.exchange import LARGEST, Document

_HTML_TYPES = ("text/html", "application/xhtml+xml")
_TEXT_TYPE = r"text/.*|.*[/+](json|xml|javascript|yaml|toml)"
_HTML_START = rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html|head|body)\b"
TOO_COMPLEX = "The page is too large or too tangled for Markdown, so this is its bare text, without links."


def read(got: Download, conversion_seconds: float) -> Document:
    if not _is_text(got):
        return Document(data=got.body)
    is_unnamed = got.media_type in ("", "application/octet-stream")
    is_html = got.media_type in _HTML_TYPES or bool(is_unnamed and re.match(_HTML_START, got.body))
    text = _decoded(got, is_html=is_html)
    if not is_html or _is_json(text):
        return Document(text=text)
    from holon.tools.web import markdown

    with suppress(OutOfTime, Exception):  # a page can exhaust the stack or the memory, or trip a library in any way
        with time_limit(conversion_seconds):
            document = markdown.document_of(text, got.url)
        if len(document.text) <= LARGEST:
            return document
    gc.collect()  # the tree may have taken all the memory that the worker has
    return Document(text=bare_text.of(text), note=TOO_COMPLEX)


def _is_text(got: Download) -> bool:
    if is_image(got.body) or got.body.startswith(b"%PDF-"):
        return False
    is_called_text = re.fullmatch(_TEXT_TYPE, got.media_type) is not None
    if is_called_text and (sniff_encoding(got.body)[0] or got.charset.startswith("utf-16")):
        return True  # though it may be full of NULs
    return b"\0" not in got.body[:1024] and (is_called_text or _is_utf8(got.body))


def _is_utf8(body: bytes) -> bool:
    """A stray byte does not make it something else."""
    text = body.decode(errors="ignore")
    wide_letters = len(text) - len(text.encode("ascii", "ignore"))
    return (len(body) - len(text.encode())) * 4 <= wide_letters


def _is_json(text: str) -> bool:
    """Many servers call everything HTML."""
    return re.match(r'\s*(\[\s*)*\{\s*"', text) is not None


def _decoded(got: Download, *, is_html: bool) -> str:
    """As a browser does it: by a byte order mark, the header, the page's own word, and last by a guess."""
    encoding = webencodings.lookup(got.charset)
    if not encoding and (is_html or got.media_type.endswith("xml")):
        from bs4.dammit import EncodingDetector

        declared = EncodingDetector.find_declared_encoding(got.body, is_html) or ""
        if not declared.startswith("utf-16"):  # it could not have been read as ASCII if that were true
            encoding = webencodings.lookup(declared)
    text: str = webencodings.decode(got.body, encoding or ("utf-8" if _is_utf8(got.body) else "windows-1252"))[0]
    return text
