"""The three model APIs as a server sees them: reading and judging a request, and streaming a reply."""

import base64
import io
import json
import re
from dataclasses import dataclass, field


class Malformed(Exception):
    """What a real API answers with 400."""


def require(condition, complaint):
    if not condition:
        raise Malformed(complaint)


@dataclass
class Request:
    """A history holds ("user", text), ("assistant", text, [(id, name, arguments)]) and ("result", id, value)."""

    api: str
    body: dict
    headers: dict
    system: str = ""
    path: str = ""
    history: list = field(default_factory=list)
    images: list = field(default_factory=list)  # the bytes of each
    tool_messages: list = field(default_factory=list)  # as the model reads them

    @property
    def tokens(self):
        return (len(json.dumps(self.body)) - sum(map(len, self.images)) * 4 // 3) // 4 + 1000 * len(self.images)

    @property
    def is_for_a_summary(self):
        return "tools" not in self.body

    @property
    def results(self):
        return [entry[2] for entry in self.history if entry[0] == "result"]

    @property
    def news(self):
        """Everything since the model last spoke."""
        start = max((index + 1 for index, entry in enumerate(self.history) if entry[0] == "assistant"), default=0)
        return "\n".join(entry[1] if entry[0] == "user" else json.dumps(entry[2]) for entry in self.history[start:])

    @property
    def told(self):
        return "\n".join(entry[1] for entry in self.history if entry[0] == "user")

    def latest(self, key):
        return next(result[key] for result in reversed(self.results) if key in result)

    def add_result(self, call_id, content):
        """The long text goes back under the key that `holon tool` gives it."""
        self.tool_messages.append(text := self.text_of(content))
        line, _, long_text = text.partition("\n")
        result = json.loads(line)
        if long_text and "error" in result and "task_id" not in result:
            result["error"] += "\n" + long_text
        elif long_text:
            result["output" if "task_id" in result else "brief" if "work_item_id" in result else "content"] = long_text
        self.history.append(("result", call_id, result))

    def text_of(self, content):
        """Of a string, or of parts, whose images are judged and noted."""
        parts = [{"text": content}] if isinstance(content, str) else content
        for part in parts:
            if source := part.get("source"):
                self._add_image(source["media_type"], source["data"])
            elif url := part.get("image_url"):
                url = url["url"] if self.api == "openai-chat" else url
                self._add_image(*url.removeprefix("data:").split(";base64,"))
        return "\n\n".join(part["text"] for part in parts if "text" in part)

    def _add_image(self, media_type, encoded):
        from PIL import Image

        self.images.append(data := base64.b64decode(encoded, validate=True))
        with Image.open(io.BytesIO(data)) as image:
            image.load()
            require(media_type in ("image/png", "image/jpeg", "image/webp"), f"{media_type} is not supported")
            require(image.get_format_mimetype() == media_type, "the image is not of its media type")
            require(len(encoded) <= 5 * 10**6 and max(image.size) <= 2000, "the image is too large")


def read_request(path, body, headers):
    if vertex := re.fullmatch(r"/v1/projects/p/publishers/anthropic/models/(.+):streamRawPredict", path):
        require("model" not in body, "the model is named in the URL")
        headers = headers | {"anthropic-version": body.get("anthropic_version")}
        path, body = "/v1/messages", body | {"model": vertex[1]}
    require(path in READERS, f"no route {path}")
    require(body.get("model") and body.get("stream") is True, "model and stream are required")
    request = READERS[path](body, headers)
    _check_pairing(request.history)
    return request


def _check_pairing(history):
    require(history and history[0][0] == "user", "the first message must be the user's")
    require(history[-1][0] != "assistant", "the last message must not be the assistant's")
    unanswered, seen = [], set()
    for entry in history:
        if entry[0] == "result":
            require(entry[1] in unanswered, f"result {entry[1]} answers no call of the preceding message")
            unanswered.remove(entry[1])
            continue
        require(not unanswered, f"calls {unanswered} have no result")
        calls = entry[2] if entry[0] == "assistant" else []
        require(entry[1].strip() or calls, "a message is empty")
        for call_id, name, arguments in calls:
            require(re.fullmatch(r"[\w-]{1,40}", call_id) and call_id not in seen, f"bad or repeated id {call_id!r}")
            require(re.fullmatch(r"[\w-]{1,64}", name) and isinstance(arguments, dict), f"bad call {name!r}")
            seen.add(call_id)
            unanswered.append(call_id)
    require(not unanswered, f"calls {unanswered} have no result")


def _read_chat(body, headers):
    system, *messages = body["messages"]
    require(system["role"] == "system", "the system message comes first")
    request = Request("openai-chat", body, headers)
    request.system = request.text_of(system["content"])
    for message in messages:
        if message["role"] == "tool":
            is_text = isinstance(message["content"], str) or all("text" in part for part in message["content"])
            require(is_text, "a tool message holds only text")
            request.add_result(message["tool_call_id"], message["content"])
        elif message["role"] == "assistant":
            require(message.get("tool_calls") != [], "tool_calls must not be empty")
            functions = [(call["id"], call["function"]) for call in message.get("tool_calls", [])]
            calls = [(call_id, call["name"], json.loads(call["arguments"])) for call_id, call in functions]
            request.history.append(("assistant", request.text_of(message["content"] or ""), calls))
        else:
            request.history.append(("user", request.text_of(message["content"])))
    return request


def _read_anthropic(body, headers):
    require(
        headers.get("anthropic-version") and body.get("max_tokens"), "anthropic-version and max_tokens are required"
    )
    require(json.dumps(body).count('"cache_control": {') <= 4, "at most 4 cache marks")
    lifetimes = re.findall(r'"cache_control": {"type": "ephemeral"(, "ttl": "1h")?', json.dumps(body))
    require(lifetimes == sorted(lifetimes, reverse=True), "a long lifetime must not follow a short one")
    request = Request("anthropic", body, headers, body["system"][0]["text"])
    for index, message in enumerate(body["messages"]):
        require(message["role"] == ("user", "assistant")[index % 2], "roles must alternate")
        blocks = message["content"]
        require(blocks and all(block.get("text", "x").strip() for block in blocks), "content must not be empty")
        if message["role"] == "assistant":
            require(all(block["signature"] for block in blocks if block["type"] == "thinking"), "unsigned thinking")
            calls = [(block["id"], block["name"], block["input"]) for block in blocks if block["type"] == "tool_use"]
            request.history.append(("assistant", "".join(block.get("text", "") for block in blocks), calls))
            continue
        for block in blocks:
            if block["type"] == "tool_result":
                require(isinstance(block["content"], str) or not block.get("is_error"), "an error holds only text")
                request.add_result(block["tool_use_id"], block["content"])
            elif block["type"] == "image":
                request.text_of([block])
            else:
                request.history.append(("user", block["text"]))
    return request


def _read_responses(body, headers):
    request = Request("openai-responses", body, headers, body["instructions"])
    history = request.history
    for item in body["input"]:
        if item["type"] == "function_call_output":
            request.add_result(item["call_id"], item["output"])
        elif item["type"] == "function_call":
            if history[-1][0] != "assistant":
                history.append(("assistant", "", []))
            history[-1][2].append((item["call_id"], item["name"], json.loads(item["arguments"])))
        elif item["type"] == "reasoning":
            require(item.get("encrypted_content"), "reasoning cannot be looked up when store is false")
        elif item["role"] == "assistant":
            content = item["content"]
            history.append(("assistant", content if isinstance(content, str) else content[0]["text"], []))
        else:
            history.append(("user", request.text_of(item["content"])))
    return request


READERS = {"/v1/messages": _read_anthropic, "/v1/chat/completions": _read_chat, "/v1/responses": _read_responses}


def halves(text):
    return filter(None, (text[: len(text) // 2], text[len(text) // 2 :]))


def chat_chunk(delta, finish_reason=None):
    choices = [{"index": 0, "delta": delta, "finish_reason": finish_reason}]
    return {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": choices}


def stream_chat(reply, calls):
    yield chat_chunk({"role": "assistant", "content": ""})
    yield from (chat_chunk({"reasoning_content": part}) for part in halves(reply.reasoning))
    yield from (chat_chunk({"content": part}) for part in halves(reply.text))
    for index, (call_id, name, arguments) in enumerate(calls):
        opening = {"index": index, "id": call_id, "type": "function", "function": {"name": name, "arguments": ""}}
        yield chat_chunk({"tool_calls": [opening]})
        for part in halves(arguments):
            yield chat_chunk({"tool_calls": [{"index": index, "function": {"arguments": part}}]})
    yield chat_chunk({}, "length" if reply.cut_off else "tool_calls" if calls else "stop")
    if reply.usage:
        sent, received, cached = reply.usage
        usage = {"prompt_tokens": sent, "completion_tokens": received, "total_tokens": sent + received}
        yield chat_chunk({}) | {"choices": [], "usage": usage | {"prompt_tokens_details": {"cached_tokens": cached}}}
    yield "[DONE]"


def stream_anthropic(reply, calls):
    sent, received, cached = reply.usage or (0, 0, 0)
    usage = {"input_tokens": sent - cached, "cache_read_input_tokens": cached, "output_tokens": 0}
    message = {"id": "msg", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}
    yield {"type": "message_start", "message": message}
    yield {"type": "ping"}
    blocks = []
    if reply.reasoning:
        deltas = [{"type": "thinking_delta", "thinking": part} for part in halves(reply.reasoning)]
        signature = {"type": "signature_delta", "signature": f"signed:{reply.reasoning}"}
        blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, [*deltas, signature]))
    if reply.text:
        blocks.append(
            ({"type": "text", "text": ""}, [{"type": "text_delta", "text": part} for part in halves(reply.text)])
        )
    for call_id, name, arguments in calls:
        deltas = [{"type": "input_json_delta", "partial_json": part} for part in halves(arguments)]
        blocks.append(({"type": "tool_use", "id": call_id, "name": name, "input": {}}, deltas))
    for index, (block, deltas) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    stop_reason = "max_tokens" if reply.cut_off else "tool_use" if calls else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": received}}
    yield {"type": "message_stop"}


def stream_responses(reply, calls):
    response = {"id": "resp", "object": "response", "created_at": 1, "model": "m", "output": [], "tools": []}
    response |= {"parallel_tool_calls": True, "tool_choice": "auto", "status": "in_progress"}
    events = [{"type": "response.created", "response": response}]
    items = []
    if reply.reasoning:
        items.append({"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": f"signed:{reply.reasoning}"})
    if reply.text:
        content = [{"type": "output_text", "text": reply.text, "annotations": []}]
        items.append({"type": "message", "id": "msg", "role": "assistant", "status": "completed", "content": content})
    for call_id, name, arguments in calls:
        items.append(
            {"type": "function_call", "id": f"fc_{call_id}", "call_id": call_id, "name": name, "arguments": arguments}
        )
    for index, item in enumerate(items):
        events.append({"type": "response.output_item.added", "output_index": index, "item": item})
        if item["type"] == "message":
            place = {"item_id": "msg", "output_index": index, "content_index": 0, "logprobs": []}
            events += [{"type": "response.output_text.delta", "delta": part, **place} for part in halves(reply.text)]
        events.append({"type": "response.output_item.done", "output_index": index, "item": item})
    status = "incomplete" if reply.cut_off else "completed"
    final = response | {"status": status, "output": items}
    if reply.usage:
        sent, received, cached = reply.usage
        final["usage"] = {
            "input_tokens": sent,
            "input_tokens_details": {"cached_tokens": cached, "cache_write_tokens": 0},
            "output_tokens": received,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": sent + received,
        }
    events.append({"type": f"response.{status}", "response": final})
    return [event | {"sequence_number": number} for number, event in enumerate(events)]


STREAMS = {"openai-chat": stream_chat, "anthropic": stream_anthropic, "openai-responses": stream_responses}
