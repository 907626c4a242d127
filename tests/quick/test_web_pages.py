"""From a body to its text."""

from contextlib import nullcontext

import pytest

from holon.tools.web import bare_text, markdown, reading
from holon.tools.web.download import Download

URL = "https://docs.example/guide/page.html"
PROSE = "<p>The content."


def converted(html):
    return markdown.document_of(html, URL).text


@pytest.fixture
def read(monkeypatch):
    monkeypatch.setattr(reading, "time_limit", lambda seconds: nullcontext())  # the alarm is the worker's
    return lambda body, kind="text/html", charset="": reading.read(Download(URL, 200, kind, charset, "", body), 1)


@pytest.mark.parametrize(
    "cruft",
    [
        "<nav><h2>Menu</h2><a href=/>Home</a></nav>",
        "<div role=navigation>Home</div>",
        "<div class='left-sidebar'><a href=/>Home</a></div>",
        "<aside><a href=/>Home</a></aside>",
        "<header>Acme</header><footer>Legal</footer>",
        "<script>x()</script><style>p{}</style><template>x</template><svg><text>x</text></svg><!-- x -->",
        "<p hidden>x<p style='display : none'>x<p aria-hidden=true>x</p>",
        "<div id=cookie-banner>We use cookies</div><button>Copy</button>",
    ],
)
def test_what_is_not_content_goes(cruft):
    assert converted(cruft + PROSE) == "The content."


@pytest.mark.parametrize(
    "html",
    [
        "<div hidden><pre>kept</pre></div>",
        "<div role=tabpanel hidden>kept</div>",
        "<div hidden=until-found>kept</div>",
        "<div style=display:none><table><td>kept</table></div>",
        "<details><summary>More</summary>kept</details>",
        "<aside>A warning is kept, with <a href=/>a link</a>.</aside>",
        "<div class=with-sidebar>Prose is kept.</div>",
        "<header><h1>kept</h1></header>",
        "<article><header>kept</header></article>",
        "<h3><button>kept</button></h3>",
        "<main>Text</main><div><pre>kept</pre></div>",
        "<h1>kept</h1><main>Text</main>",
        "<main></main>kept",
        "<form><p>kept</form>",
        "<noscript>kept</noscript>",
        "<pre><span class=line-number>kept</span></pre>",
    ],
)
def test_content_stays_wherever_it_stands(html):
    assert "kept" in converted(html + PROSE)


def test_only_the_main_part_stays_and_a_page_of_menus_keeps_them():
    assert converted(f"<div>Sale!</div><div><main>{PROSE}</main><p>Share this</div>") == "The content."
    assert converted("<h1>Index</h1><nav><a href=a>A</a></nav>") == "# Index\n\n[A](https://docs.example/guide/a)"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<h2>Use<a href=#use>¶</a><button>Copy</button></h2><p>max_size * 2", "## Use\n\nmax_size * 2"),
        ("<ul><li>a<li>b<ol><li>c</ol></ul>", "- a\n- b\n  1. c"),
        (
            "<pre><code class=language-py>if a &lt; b:\n\n\n    <b>c</b></code></pre>",
            "```py\nif a < b:\n\n\n    c\n```",
        ),
        ("<pre><div>a</div><div>  b<br></div>c<br>d<button>Copy</button></pre>", "```\na\n  b\nc\nd\n```"),
        ("<pre><code>a</code><code>b</code></pre>", "```\na\nb\n```"),
        ("<pre>```\na\n```</pre>", "````\n```\na\n```\n````"),
        ("<table><td class=linenos><pre>1\n2</pre><td><pre>a\n b</pre></table>", "```\na\n b\n```"),
        ("<table><tr><th>A<th>B<tr><td>a|b<td>c<br>d</table>", "| A | B |\n| --- | --- |\n| a\\|b | c d |"),
        (
            "<table><tr><th>A<th>B<tr><td rowspan=2>a<td>b<tr><td>c</table>",
            "| A | B |\n| --- | --- |\n| a | b |\n|  | c |",
        ),
        ("<a href=../x#y title=t> X </a>", "[X](https://docs.example/x#y)"),
        ("<base href=/v2/><a href=x>X</a>", "[X](https://docs.example/v2/x)"),
        ("<a href=#y>a</a> <a href=javascript:x()>b</a> <a href='http://['>c</a> <a name=d>d</a>", "a b c d"),
        (
            "<img src=//cdn.example/a.png alt=A> <img src=data:image/png;base64,AA alt=B>",
            "![A](https://cdn.example/a.png) B",
        ),
        (
            "<meta http-equiv=Refresh content='0;URL=new'>",
            "This page sends a browser on to https://docs.example/guide/new",
        ),
    ],
)
def test_markdown(html, expected):
    assert converted(html) == expected


@pytest.mark.parametrize(
    ("html", "needs_it"),
    [
        ("<div id=root></div><script src=a.js></script>", True),
        ("<script></script><p>Loading…", True),
        ("<script></script><body><noscript>You need to enable JavaScript to run this app.</noscript>", True),
        ("<p>Short.", False),
        ("<script></script><p>This package requires JavaScript 2020." + PROSE * 40, False),
    ],
)
def test_a_page_that_needs_javascript_is_said_to(html, needs_it):
    assert ("JavaScript" in markdown.document_of(html, URL).note) == needs_it


@pytest.mark.parametrize(
    ("body", "charset", "text"),
    [
        ("日本".encode("shift_jis"), "shift_jis", "日本"),
        ("<meta charset=koi8-r>Да".encode("koi8-r"), "", "Да"),
        ("<meta charset=koi8-r>é".encode(), "utf-8", "é"),
        ("<meta charset=utf-16>é".encode(), "", "é"),
        ("é".encode("utf-16"), "latin1", "é"),
        ("“é”".encode("cp1252"), "iso-8859-1", "“é”"),
        ("café".encode("cp1252"), "", "café"),
        ("é".encode(), "nonsense", "é"),
        ("éééé".encode() + b"\xff", "", "éééé\ufffd"),
    ],
)
def test_charsets(read, body, charset, text):
    assert read(body, charset=charset).text == text


@pytest.mark.parametrize("kind", ["text/plain", "text/markdown", "application/json", "image/svg+xml", "text/x-c", ""])
def test_other_text_is_left_as_it_is(read, kind):
    assert read(b"# a_b\n\n\n  <b>c</b>\n", kind).text == "# a_b\n\n\n  <b>c</b>\n"


def test_the_body_counts_for_more_than_its_label(read):
    assert read(b"<!DOCTYPE html><h1>A</h1>", "").text == "# A"
    assert read(b'{"a": "<b>"}').text == '{"a": "<b>"}'
    for body in (b"%PDF-1.7 plain", b"\x89PNG\r\n", b"PK\3\4\0\0"):
        assert read(body).data == read(body, "text/plain").data == body


def test_a_page_that_is_nested_too_deeply_gives_its_bare_text(read):
    document = read(b"<script>x</script>" + b"<span>" * 1200 + b"deep &amp; down")
    assert (document.text, document.note) == ("deep & down", reading.TOO_COMPLEX)


@pytest.mark.parametrize("html", ["<ol start=²><li>kept", "<table><td colspan=²>kept", f"<h{'1' * 5000}>kept"], ids=len)
def test_a_page_that_trips_a_library_still_gives_its_text(read, html):
    assert "kept" in read(html.encode()).text


@pytest.mark.parametrize("opening", ["<!--", "<script>", "<a ", "&#" + "9" * 5000], ids=len)
def test_bare_text_passes_over_what_is_never_closed(opening):
    assert bare_text.of("<p>a<tr><td>b<td>c" + opening * (500_000 // len(opening))) == "a\n\tb\tc"
