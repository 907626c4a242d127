"""A stdio MCP server whose tool `echo` returns its arguments as the result. It reads `server.json` for the rest."""

import json
import os
import sys
from pathlib import Path


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


own = json.loads(Path("server.json").read_text()) if os.path.exists("server.json") else {}
with open("starts", "a") as notes:
    print(os.getpid(), file=notes)
Path("argv.json").write_text(json.dumps(sys.argv[1:]))
if os.path.exists("broken"):
    sys.exit(f"{os.getpid():06}: the licence {os.environ.get('ECHO_TOKEN')} is no good")

tools = own.get("tools", {"echo": "Echo."})
for line in sys.stdin:
    request = json.loads(line)
    given = request.get("params", {})
    if request["method"] in own.get("answers", {}):
        send(id=request["id"], **own["answers"][request["method"]])
    elif request["method"] == "initialize":
        about = {"serverInfo": {"version": own.get("version")}, "instructions": own.get("instructions")}
        send(id=request["id"], result={"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, **about})
    elif request["method"] == "tools/list":
        send(id=request["id"], result={"tools": [{"name": name, "description": tools[name]} for name in tools]})
    elif request["method"] == "tools/call":
        result = given["arguments"]
        tools = result.pop("tools", tools)
        if result.pop("announce", False):
            send(method="notifications/tools/list_changed")
        send(id=request["id"], result={"content": [given["requestState"]]} if "requestState" in given else result)
    elif "id" in request:
        send(id=request["id"], error={"code": -32601, "message": "Method not found"})
