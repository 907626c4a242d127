"""An HTTP MCP server made with the official package: `mcp_http.py PORT stream|json|stateless`. It wants a token."""

import sys
from pathlib import Path

import anyio
import uvicorn
from mcp.server import MCPServer
from starlette.responses import PlainTextResponse

server = MCPServer("sums", log_level="ERROR")


@server.tool()
def add(a: int, b: int) -> str:
    """Add two numbers."""
    return f"The sum is {a + b} ✓"


@server.tool()
async def hang() -> str:
    with open("hanging", "a") as notes:
        print("called", file=notes)
    try:
        await anyio.sleep_forever()
    finally:
        Path("cancelled").touch()


port, style = sys.argv[1:]
app = server.streamable_http_app(json_response=style == "json", stateless_http=style == "stateless")


async def guarded(scope, receive, send):
    headers = dict(scope.get("headers", []))
    admitted = headers.get(b"authorization") == b"Bearer sesame" or headers.get(b"x-key") == b"sesame"
    refusal = PlainTextResponse(f"{headers} will not do", 401)
    await (app if admitted or scope["type"] == "lifespan" else refusal)(scope, receive, send)


uvicorn.run(guarded, host="127.0.0.1", port=int(port), log_level="error")
