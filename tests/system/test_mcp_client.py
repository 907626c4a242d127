"""A real MCP server from npm."""

import json
import re

from support import npm
from support.model import call
from test_mcp_client import SUPPORT, configure, offered, results


def test_the_filesystem_server_of_the_manual(holon, model, api):
    npm.put_on_path(holon, "mcp-server-filesystem")
    manual = (SUPPORT.parents[1] / "docs" / "mcp.md").read_text()
    configure(holon, re.search(r"^\[mcp\.files\].*?\n\n", manual, re.MULTILINE | re.DOTALL)[0])
    written, read, refused = results(
        holon,
        model,
        call("files__write_file", path="note.txt", content="héllo"),
        call("files__read_text_file", path="note.txt"),
        call("files__read_text_file", path=str(holon.home / "config.toml")),
    )
    assert "error" not in written and (holon.cwd / "note.txt").read_text() == "héllo"
    assert read == {"content": "héllo"}
    assert "Access denied" in refused["error"]
    assert '"required": ["path", "content"]' in json.dumps(offered(model.requests[0])["files__write_file"])
