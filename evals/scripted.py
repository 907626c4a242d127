"""A model that follows a script, with which the jobs and their judges are themselves tested."""

import json
import re
import uuid
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

from evals.service import Response, Service

Json = dict[str, Any]


@dataclass(frozen=True)
class Request:
    messages: list[Json]

    @property
    def text(self) -> str:
        return "\n".join(str(message.get("content") or "") for message in self.messages)

    @property
    def news(self) -> str:
        """All that has come since the model's last reply."""
        replies = [index for index, message in enumerate(self.messages) if message["role"] == "assistant"]
        return Request(self.messages[max(replies, default=0) + 1 :]).text

    def find(self, pattern: str) -> str:
        """The latest match of the pattern's group."""
        return str(re.findall(pattern, self.text)[-1])

    def value(self, key: str) -> str:
        """From the latest tool result that has this key."""
        return self.find(rf'"{key}": ?"([^"]+)"')


# Each `yield` gives a reply, and returns the request that comes after it.
Script = Generator[Json, Request, None]


def say(text: str) -> Json:
    return {"content": text}


def call(tool: str, **arguments: object) -> Json:
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return {
        "tool_calls": [{"index": 0, "id": f"call_{uuid.uuid4().hex[:9]}", "type": "function", "function": function}]
    }


def run(command: str, **options: object) -> Json:
    """Unless told otherwise, it waits for the command's end however busy the machine is."""
    return call("ExecCommand", cmd=command, **({"yield_time_ms": 120_000} | options))


def complete(summary: str, outcome: str = "completed") -> Json:
    return call("CompleteWorkItem", summary=summary, outcome=outcome)


class ScriptedModel(Service):
    def __init__(self, script: Script) -> None:
        super().__init__()
        self.url = self.route("/v1/chat/completions", self._answer).removesuffix("/chat/completions")
        self._script = script
        self._has_begun = False

    def _answer(self, body: bytes) -> Response:
        asked = json.loads(body)
        reply = self._next(Request(asked["messages"])) if asked.get("tools") else say("Some work has been done.")
        choice = {"index": 0, "delta": reply, "finish_reason": "tool_calls" if "tool_calls" in reply else "stop"}
        usage = {"prompt_tokens": len(body) // 4, "completion_tokens": len(json.dumps(reply)) // 4}
        event = json.dumps({"choices": [choice], "usage": usage})
        return Response(f"data: {event}\n\ndata: [DONE]\n\n", "text/event-stream")

    def _next(self, request: Request) -> Json:
        try:
            return self._script.send(request) if self._has_begun else next(self._script)
        except StopIteration:
            return say("I have nothing to add.")
        finally:
            self._has_begun = True
