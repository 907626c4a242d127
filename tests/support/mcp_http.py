"""An MCP server made with the official package: `mcp_http.py PORT stream|json|stateless|2026|stdio`.

Over HTTP it wants a token. With `2026` it speaks only that revision.
"""

import asyncio
import base64
import io
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import anyio
import uvicorn
from mcp import types
from mcp.server import MCPServer, NotificationOptions
from mcp.server.mcpserver import Context
from PIL import Image
from pydantic import Field
from starlette.responses import PlainTextResponse

server = MCPServer("sums", instructions="Add before you chart.", log_level="ERROR")
inner = server._lowlevel_server  # the only place to tell clients of the older revisions that the tools may change
inner.create_initialization_options = partial(
    inner.create_initialization_options, NotificationOptions(tools_changed=True)
)
background = []


def note(file, text):
    with open(file, "a") as notes:
        print(text, file=notes)


@server.tool()
def add(a: int, b: int) -> str:
    """Add two numbers."""
    return f"The sum is {a + b} ✓"


@server.tool()
async def hang() -> str:
    note("hanging", "called")
    try:
        await anyio.sleep_forever()
    finally:
        Path("cancelled").touch()


@server.tool()
def chart(
    region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})],
    rows: Annotated[int, Field(json_schema_extra={"x-mcp-header": "Rows"})],
    context: Context,
) -> types.CallToolResult:
    note("revision", context.request_context.protocol_version)
    Image.new("RGB", (4, rows)).save(png := io.BytesIO(), "PNG")
    picture = types.ImageContent(data=base64.b64encode(png.getvalue()).decode(), mime_type="image/png")
    text = types.TextContent(text=f"{region} has {rows} rows")
    return types.CallToolResult(content=[text, picture], structured_content={"total": 7})


@server.tool()
async def grow(context: Context) -> str:
    def double(n: int) -> int:
        return 2 * n

    async def reword_when_told():
        while not Path("reword").exists():
            await anyio.sleep(0.01)
        server.remove_tool("double")
        server.add_tool(double, description="Reworded.")
        if context.request_context.protocol_version == "2026-07-28":
            await context.notify_tools_changed()
        else:
            await context.session.send_tool_list_changed()
        Path("reworded").touch()

    server.add_tool(double)
    await context.notify_tools_changed()  # which only a subscriber hears, and so no client of an older revision
    background.append(asyncio.create_task(reword_when_told()))
    return "grown"


port, style = sys.argv[1:]
if style == "stdio":
    sys.exit(server.run())
app = server.streamable_http_app(json_response=style == "json", stateless_http=style == "stateless")


async def guarded(scope, receive, send):
    headers = dict(scope.get("headers", []))
    admitted = headers.get(b"authorization") == b"Bearer sesame" or headers.get(b"x-key") == b"sesame"
    session = headers.get(b"mcp-session-id", b"").decode()
    if b"x-team" in headers:
        note("teams", headers[b"x-team"].decode())
    if style == "2026" and scope["type"] == "http" and headers.get(b"mcp-protocol-version") != b"2026-07-28":
        scope["headers"] = [*(headers | {b"mcp-protocol-version": b"2026-07-28"}).items()]  # so it is judged by that
    arrived = [await receive()] if scope.get("method") == "POST" else []
    if arrived and b"tools/call" in arrived[0]["body"] and Path("calls-denied").exists():
        admitted = False

    async def receive_again():
        return arrived.pop() if arrived else await receive()

    async def note_and_send(message):
        if message["type"] == "http.response.start" and message["status"] == 200:
            if scope["method"] == "DELETE":
                note("closed", session)
            elif not session and (opened := dict(message["headers"]).get(b"mcp-session-id")):
                note("opened", opened.decode())
        await send(message)

    refusal = PlainTextResponse(f"{headers} will not do", 401)
    await (app if admitted or scope["type"] == "lifespan" else refusal)(scope, receive_again, note_and_send)


uvicorn.run(guarded, host="127.0.0.1", port=int(port), log_level="error")
