"""The MCP client's rules: what a table may say, what is a copy, and which headers repeat a call."""

import pytest

from holon.core import novelty
from holon.core.entries import ToolCall
from holon.core.errors import InvalidError
from holon.core.mcp_servers import looks_secret, words_of
from holon.core.records import build
from holon.core.settings import AgentConfig
from holon.tools.mcp import routing, structured

URL = {"url": "https://example.org/mcp"}
COMMAND = {"command": "npx"}


@pytest.mark.parametrize(
    "table",
    [
        COMMAND | {"args": ["-y", "x", "--header", "Authorization:${AUTH}"], "type": "stdio", "cwd": "~/src"},
        {"command": ["uvx", "x"], "type": "local", "env": {"TOKEN": "${TOKEN}"}},
        *(URL | {"type": kind} for kind in ("http", "streamable-http", "streamableHttp", "streamable_http", "remote")),
        URL | {"headers": {"Authorization": "Bearer ${env:T}", "X-Api-Key": "${K}", "Cookie": "${C}"}},
        URL | {"headers": {"X-MCP-Toolsets": "repos,issues", "Notion-Version": "2022-06-28", "X-Monkeys": "3"}},
    ],
)
def test_what_is_accepted(table):
    build(AgentConfig, {"mcp": {"a": table}})


@pytest.mark.parametrize(
    ("table", "remedy"),
    [
        (URL | {"type": "sse"}, 'write type = "http", with the url'),
        (URL | {"type": "stdio"}, 'write "http", or leave it out'),
        (COMMAND | {"type": "http"}, 'write "stdio", or leave it out'),
        (URL | {"args": ["x"]}, "goes with command"),
        (URL | {"cwd": "x"}, "goes with command"),
        (COMMAND | {"headers": {"A": "b"}}, "goes with url"),
        (COMMAND | {"args": ["${workspaceFolder}/src"]}, "write the value itself"),
        (COMMAND | {"args": ["a\0"]}, "holds a NUL"),
        (URL | {"headers": {"Authorization": "Bearer hunter2"}}, 'headers = { Authorization = "Bearer ${NAME}" }'),
        (URL | {"headers": {"CONTEXT7_API_KEY": "hunter2"}}, 'headers = { CONTEXT7_API_KEY = "${NAME}" }'),
        (URL | {"headers": {"X-Api-Key": "hunter2${REST}"}}, "seems to hold a secret"),
        (URL | {"headers": {"X-Who": "Basic hunter2"}}, "seems to hold a secret"),
        (URL | {"headers": {"X-Who": "sk-hunter2hunter2hunter2"}}, "seems to hold a secret"),
        (URL | {"headers": {"X-Who": "${input:pat}"}}, "cannot fill in the variable"),
        (URL | {"headers": {"X-Who": "$WHO"}}, 'X-Who = "${NAME}"'),
        (URL | {"headers": {"X-Who": "a\r\nB: c"}}, "plain ASCII"),
        ({"serverUrl": "https://example.org/"}, 'write url = "https://…"'),
        (URL | {"bearer_token": "hunter2"}, 'write token_env = "NAME"'),
        (COMMAND | {"disabled": False}, "remove it"),
        (COMMAND | {"arg": ["x"]}, "did you mean 'args'"),
    ],
)
def test_what_is_refused_says_what_to_write_and_quotes_no_secret(table, remedy):
    with pytest.raises(InvalidError) as raised:
        build(AgentConfig, {"mcp": {"a": table}})
    assert remedy in str(raised.value) and "hunter2" not in str(raised.value)


@pytest.mark.parametrize("key", ["mcpServers", "mcp_servers", "servers"])
def test_another_clients_table(key):
    with pytest.raises(InvalidError, match=r"write a table \[mcp.NAME\]"):
        build(AgentConfig, {key: {"a": COMMAND}})


def test_a_command_line():
    assert words_of("""npx -y 'a | $b' "c; d" e\\&f --x=y""") == ["npx", "-y", "a | $b", "c; d", "e&f", "--x=y"]
    for line in ("a | b", "cd x && b", "a $B", 'a "$B"', "a 2>log", "a `b`", "A=b c", "a 'b"):
        with pytest.raises(InvalidError):
            words_of(line)


def test_which_names_look_secret():
    assert all(map(looks_secret, ["GITHUB_TOKEN", "x-api-key", "DB_PASSWORD", "GH_PAT", "Authorization"]))
    assert not any(map(looks_secret, ["PATH", "KEY_FILE", "MAX_TOKENS", "AUTHOR", "COMPAT"]))


def texts(*words):
    return [{"type": "text", "text": text} for text in words]


@pytest.mark.parametrize(
    ("blocks", "data"),
    [
        (texts('{\n "b": 2, "a": "\\u00e9"}'), {"a": "é", "b": 2}),
        (texts("Found:", "[1, 2]"), [1, 2]),
        (texts("hello"), {"result": "hello"}),
        (texts("42"), {"result": 42}),
        (texts("a", '{"b": 1}'), {"result": ["a", {"b": 1}]}),
        ([{"type": "image", "data": "AAAA"}], {"content": [{"type": "image", "data": "AAAA"}]}),
        (texts("Done"), {}),
    ],
)
def test_structured_content_that_is_a_copy(blocks, data):
    assert structured.beyond(blocks, data) is None


@pytest.mark.parametrize(
    ("blocks", "data"),
    [
        (texts("Found 2"), {"ids": [1, 2]}),
        (texts('{"a": 1}'), {"a": 1, "next": "p2"}),
        (texts("22"), {"celsius": 22}),
        (texts("a"), {"result": ["a", "b"]}),
        (texts("Nothing"), {"result": []}),
        ([], {"result": []}),
        ([], {}),
        ([], 0),
    ],
)
def test_structured_content_that_says_more(blocks, data):
    assert structured.beyond(blocks, data) == data


def test_a_long_text_or_an_image_is_not_sent_twice():
    blocks = [*texts("page " * 50), {"type": "resource", "resource": {"blob": "A" * 400}}]
    data = {"body": "page " * 50, "shots": ["A" * 400], "status": 200}
    assert structured.beyond(blocks, data) == {"body": "[as above]", "shots": ["[as above]"], "status": 200}


def test_the_headers_that_repeat_a_call():
    marked = {name: {"x-mcp-header": name} for name in ("Plain", "Padded", "Flag", "Absent", "Null", "Bad name")}
    schema = {"properties": marked | {"in": {"properties": {"n": {"x-mcp-header": "N"}}}, "other": {}}}
    arguments = {"Plain": "a b", "Padded": " a", "Flag": False, "Null": None, "Bad name": 1, "in": {"n": 3}, "other": 1}
    message = {"method": "tools/call", "params": {"name": "é", "arguments": arguments}}
    assert routing.headers_for(message, {"é": schema}) == {
        "Mcp-Method": "tools/call",
        "Mcp-Name": "=?base64?w6k=?=",
        "Mcp-Param-Plain": "a b",
        "Mcp-Param-Padded": "=?base64?IGE=?=",
        "Mcp-Param-Flag": "false",
        "Mcp-Param-N": "3",
    }


def test_a_new_screenshot_is_progress_and_the_same_one_is_not():
    def mark(path):
        return novelty.of_call(ToolCall("1", "web__shot"), {"content": "Taken", "images": [{"path": path}]})

    assert mark("a.png") == mark("a.png") != mark("b.png")
