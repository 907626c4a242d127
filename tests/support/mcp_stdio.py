"""A stdio MCP server with bad habits. It notes each start and each call in the workspace."""

import json
import os
import signal
import subprocess
import sys
import time

TOOLS = ["environment", "hang", "die", "flood", "picture", "refuse", "odd.name/" + "x" * 70, "odd_name_" + "x" * 70]


def note(file, text):
    with open(file, "a") as notes:
        print(text, file=notes)


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def listing(cursor):
    """In two pages, and worded and ordered differently at each start."""
    names = sorted(TOOLS + ["new"] * os.path.exists("upgraded"), key=hash)
    schema = {"type": "object", "oneOf": [{"required": []}]}
    tools = [{"name": name, "description": f"Served by {os.getpid()}", "inputSchema": schema} for name in names]
    return {"tools": tools[3:]} if cursor else {"tools": tools[:3], "nextCursor": "rest"}


def result_of(name, arguments):
    if name == "hang":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        note("hanging", f"{os.getpid()} {subprocess.Popen(['sleep', '600']).pid}")
        time.sleep(600)
    if name == "die":
        sys.exit("out of cheese")
    if name == "picture":
        return {"content": [{"type": "image", "mimeType": "image/png", "data": "AAAA"}], "structuredContent": {"n": 1}}
    if name == "environment":
        send(id="are you there", method="ping")
        assert json.loads(input()) == {"jsonrpc": "2.0", "id": "are you there", "result": {}}
        return {"content": [{"type": "text", "text": json.dumps({**os.environ, "cwd": os.getcwd()})}]}
    text = "start \ud800" + "x" * arguments["size"] + " end" if name == "flood" else name
    return {"content": [{"type": "text", "text": text}]}


if __name__ == "__main__":
    note("starts", os.getpid())
    if os.path.exists("broken"):
        sys.exit("no licence")
    print("A banner, where only messages belong", flush=True)
    print("noise " * 50_000, file=sys.stderr, flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        given = request.get("params", {})
        if request["method"] == "initialize":
            send(id=request["id"], result={"protocolVersion": "2024-11-05", "capabilities": {"tools": {}}})
        elif request["method"] == "tools/list":
            send(id=request["id"], result=listing(given.get("cursor")))
        elif request["method"] == "tools/call":
            note("calls", given["name"])
            send(method="notifications/message", params={"level": "info", "data": "working"})
            if given["name"] == "refuse":
                send(id=request["id"], error={"code": -32602, "message": "bad arguments"})
            else:
                send(id=request["id"], result=result_of(given["name"], given["arguments"]))
