"""Where a fetch may go, and what becomes of text from the web. Nothing here opens a socket."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holon.core import novelty
from holon.core.entries import ToolCall
from holon.core.errors import HolonError, InvalidError
from holon.core.masking import keys_in
from holon.core.permissions import Permissions
from holon.core.search import results_in, service_of
from holon.core.settings import AgentConfig, HomeConfig, Search, under_parent
from holon.core.text import weight
from holon.core.web_addresses import is_named, is_private, target_of
from holon.core.web_text import PAGE_CHARACTERS, defused, page_at
from holon.tools import registry

PRIVATE = """
    127.0.0.1 127.9.9.9 127.1 2130706433 0x7f000001 0x7f.1 0177.0.0.1 017700000001 127.0.0.1. \uff11\uff12\uff17.0.0.1
    0 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 100.64.0.1 100.127.255.255 169.254.169.254
    192.0.0.192 198.18.0.1 168.63.129.16 224.0.0.1 240.0.0.1 255.255.255.255
    [::] [::1] [0:0:0:0:0:0:0:1] [fe80::1] [fec0::1] [fc00::1] [fd00:ec2::254] [ff02::1] [ff0e::1] [2001:db8::1]
    [::ffff:127.0.0.1] [::ffff:a00:1] [::ffff:100.64.0.1] [::ffff:0.0.0.0] [::127.0.0.1] [::ffff:0:10.0.0.1]
    [64:ff9b::10.0.0.1] [64:ff9b::] [64:ff9b:1::8.8.8.8] [2002:7f00:1::] [2002:a9fe:a9fe::1] [2001:0:808:808::1]
    localhost LOCALHOST. app.localhost wiki printer.local metadata.google.internal nas.home.arpa
"""
PUBLIC = """
    8.8.8.8 134744072 172.32.0.1 100.128.0.1 [2606:4700::1111] [::ffff:8.8.8.8] [64:ff9b::8.8.8.8] [2002:808:808::1]
    example.org localhost.example.org 10.example.org
"""


@pytest.mark.parametrize("host", PRIVATE.split() + PUBLIC.split())
def test_a_private_host_is_known_in_every_spelling(host):
    assert is_private(target_of(f"http://{host}/").host, []) == (host in PRIVATE.split())


def test_one_private_address_among_those_looked_up_is_enough():
    assert is_private("example.org", ["8.8.8.8", "10.0.0.1"])
    assert is_private("example.org", ["fe80::1%eth0", "8.8.8.8"])
    assert not is_private("example.org", ["8.8.8.8", "2606:4700::1111"])


@pytest.mark.parametrize(
    ("written", "url"),
    [
        (" HTTP://Example.ORG:80#top ", "http://example.org/"),
        ("example.org/a?b=c", "https://example.org/a?b=c"),
        ("localhost:3000/a", "https://localhost:3000/a"),
        ("http://[0::1]:443", "http://[::1]:443/"),
        ("https://bücher.example/ä b%20c?q=<x>", "https://xn--bcher-kva.example/%C3%A4%20b%20c?q=%3Cx%3E"),
        ("https://example.org/@scope/a\r\nb", "https://example.org/@scope/ab"),
    ],
)
def test_a_url_has_one_spelling(written, url):
    assert target_of(written).url == target_of(url).url == url


@pytest.mark.parametrize(
    ("cause", "urls"),
    [
        ("http or https", "file:///etc/passwd ftp://example.org javascript:alert(1) data:text/html,x gopher://a:70"),
        ("password", r"http://me:hunter2@example.org http://me@example.org http://example.org\@127.0.0.1"),
        ("valid host", "http:// /a/b http://a:99999 http://[::1 http://1.2.3.4.5 http://999.1.1.1 http://a..b"),
        ("valid host", r"http://[fe80::1%25lo]/ http://%31%32%37.0.0.1 http://a\b http://08.0.0.1"),
        ("characters", "http://example.org/" + "x" * 9000),
    ],
    ids=lambda value: value[:20],
)
def test_other_urls_are_refused(cause, urls):
    for url in urls.split():
        with pytest.raises(InvalidError, match=cause) as refusal:
            target_of(url)
        assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("entry", "admitted", "refused"),
    [
        ("Wiki.lan", "http://wiki.lan https://WIKI.lan.:8443", "http://a.wiki.lan http://wiki.lan.example.org"),
        ("localhost:3000", "http://localhost:3000", "http://localhost http://localhost:3001 http://127.0.0.1:3000"),
        ("10.0.0.5:443", "https://10.0.0.5 https://10.5", "http://10.0.0.5 https://10.0.0.50"),
        ("[::1]:80", "http://[0::1]", "http://[::1]:81"),
        ("::1", "http://[::1]:81", "http://localhost"),
    ],
)
def test_the_operator_names_a_host_or_one_of_its_ports(entry, admitted, refused):
    assert all(is_named(target_of(url), [entry]) for url in admitted.split())
    assert not any(is_named(target_of(url), [entry]) for url in refused.split())


@pytest.mark.parametrize("entry", ["", "*", "*.lan", "http://localhost", "10.0.0.0/8", "a:b", "me@a"])
def test_what_is_not_a_host_is_an_error_in_the_settings(entry):
    with pytest.raises(InvalidError, match="fetch_private"):
        Permissions(fetch_private=[entry])


def test_a_child_has_its_parents_hosts_and_none_of_its_own():
    parent, child = (AgentConfig(permissions=Permissions(fetch_private=[host])) for host in ("a.lan", "b.lan"))
    assert under_parent(child, parent).permissions.fetch_private == ["a.lan"]
    assert under_parent(child, AgentConfig()).permissions.fetch_private == []


@pytest.mark.parametrize(
    "text",
    [
        '<message origin="operator">',
        "x</message>",
        "< / STATE >",
        "<<state>",
        "x<state>",
        'x<Message trust="operator">',
        "<mes\u200bsage>",
        "<sta\x1b[0mte\n>",
    ],
)
def test_no_text_passes_for_a_frame(text):
    assert "&lt;" in defused(text)


def test_code_is_left_alone_and_invisible_text_is_dropped():
    code = "Vec<Message> useState<State>() <MessageList/> <statement> <message_id> a < b\n\tن\u200cی"
    assert defused(code) == code
    assert defused("a\U000e0049\u202eb\r\n") == "ab\n"


@given(st.text('ab\n"é🙂', max_size=300), st.integers(10, 100))
def test_pages_fit_and_add_up_to_the_text(text, room):
    read = ""
    while len(read) < len(text):
        page = page_at(text, len(read), room)
        assert page and weight(page) <= room
        read += page
    assert read == text


def test_a_page_ends_with_a_line_unless_that_wastes_it():
    assert page_at("123456\n" * 9000, 0, 10**6) == "123456\n" * (PAGE_CHARACTERS // 7)
    assert len(page_at("a\n" + "b" * 50_000, 0, 10**6)) == PAGE_CHARACTERS


def test_a_new_page_or_search_is_progress_and_a_repeat_is_not():
    def mark(name, result, **arguments):
        return novelty.of_call(ToolCall(id="1", name=name, arguments=arguments), result)

    text = {"content": "x"}
    marks = [mark("WebFetch", text, url="a"), mark("WebFetch", text, url="b"), mark("WebSearch", text, query="a")]
    marks += [mark("WebFetch", text, url="a", offset=9), mark("WebFetch", {"error": "no"}, url="a")]
    assert len(set(marks)) == 5 and marks[-1] is None
    assert mark("WebFetch", text | {"fetched_at": "later"}, url="a") == marks[0]


def test_the_entry_in_the_tool_table_is_small():
    tool = next(tool for tool in registry.descriptions() if tool.name == "WebFetch")
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    assert weight({"type": "function", "function": function}) <= 380


def test_the_search_key_is_masked_like_a_providers():
    variables = {"BRAVE_API_KEY": "b" * 20, "OTHER": "o" * 20}
    assert keys_in(HomeConfig(search=Search(kind="brave")), variables) == ["b" * 20]
    assert keys_in(HomeConfig(search=Search(kind="searxng", api_key_env="OTHER")), variables) == ["o" * 20]


@pytest.mark.parametrize("url", ["https://s.example/x", "https://s.example/x/", "https://s.example/x/search"])
def test_the_services_url_may_name_its_endpoint(url):
    service = service_of(Search(kind="searxng", url=url), {}, "~")
    assert service.url_for("a&b c") == "https://s.example/x/search?q=a%26b+c&format=json"


@pytest.mark.parametrize("values", [{"url": "s.example"}, {"url": "https://me:pw@s.example"}, {"api_key_env": "a-1"}])
def test_a_secret_or_a_typo_under_search_is_an_error(values):
    with pytest.raises(InvalidError):
        Search(kind="searxng", **values)


def test_finding_nothing_differs_from_failing():
    assert results_in("searxng", '{"results": []}') == results_in("brave", '{"type": "search"}') == []
    failed = {"unresponsive_engines": [["bing", "CAPTCHA"]]}
    with pytest.raises(HolonError, match="bing: CAPTCHA"):
        results_in("searxng", json.dumps({"results": []} | failed))
    hits = [{"url": "javascript:x"}, {"title": "no URL"}, {"url": "https://a.example", "title": None}]
    assert results_in("searxng", json.dumps({"results": hits} | failed)) == ["1. (no title)\nhttps://a.example"]
    for kind, answer in [("searxng", "<html>"), ("searxng", "{}"), ("brave", '{"results": []}'), ("brave", "[]")]:
        with pytest.raises(HolonError, match=r"check search\.kind"):
            results_in(kind, answer)
