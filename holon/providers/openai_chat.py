"""Requests for the Chat Completions API, as OpenAI defined it and as many others speak it."""

import zlib

from msgspec.structs import asdict

from holon.core.entries import Delivered, Reply, ToolResult
from holon.core.models import Model
from holon.core.records import Values
from holon.providers.base import Prompt, Request, endpoint, json_text, key_headers, native_for, reasoning_effort
from holon.providers.cache_marks import Marks, marks_for
from holon.providers.chat_replies import has_content, read, text_in
from holon.providers.content import content_of

__all__ = ["has_content", "read", "request", "text_in"]

# What Gemini and DeepSeek take in place of the reasoning that a reply by another model lacks.
NO_SIGNATURE = {"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}}
NO_REASONING = {"reasoning_content": " "}


def request(model: Model, prompt: Prompt) -> Request:
    is_marked = model.vendor == "openrouter" and model.name.startswith(("anthropic/", "~anthropic/", "openrouter/"))
    marks = marks_for(prompt) if is_marked else Marks({})
    messages = _messages(model, prompt, marks.after)
    body = {
        "model": model.name,
        "stream": True,
        "stream_options": {"include_usage": True},
        "tools": [{"type": "function", "function": asdict(tool)} for tool in prompt.tools],
        "messages": _strict(messages)
        if model.vendor == "mistral" or "strict_turns" in prompt.adjustments
        else messages,
    }
    if model.max_output_tokens:  # OpenAI has retired the name that the others know
        is_openais = model.host == "api.openai.com" or model.vendor == "azure" or "api-version=" in model.base_url
        is_renamed = is_openais or "completion_tokens" in prompt.adjustments
        body["max_completion_tokens" if is_renamed else "max_tokens"] = model.max_output_tokens
    if effort := reasoning_effort(model, prompt):
        body["reasoning_effort"] = effort
    if prompt.cache_hints and (key := {"openai": "prompt_cache_key", "openrouter": "session_id"}.get(model.vendor)):
        body[key] = prompt.cache_hints.session
    return Request(endpoint(model, "/chat/completions"), key_headers(model), body, marks.short_seconds)


def _messages(model: Model, prompt: Prompt, marks: dict[int, Values]) -> list[Values]:
    messages: list[Values] = [{"role": "system", "content": prompt.system}]
    _mark(messages, marks.get(0))
    since_reply: list[Delivered | ToolResult] = []
    for length, entry in enumerate(prompt.history, 1):
        if not isinstance(entry, Reply):
            since_reply.append(entry)
        elif entry.text or entry.calls:
            messages += [*_between_replies(since_reply, prompt), _reply(model, prompt, entry)]
            since_reply = []
        if length in marks:
            messages += _between_replies(since_reply, prompt)
            since_reply = []
            _mark(messages, marks[length])
    return messages + _between_replies(since_reply, prompt)


def _mark(messages: list[Values], mark: Values | None) -> None:
    if mark and (content := messages[-1]["content"]):
        parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
        messages[-1]["content"] = parts
        next(part for part in reversed(parts) if "text" in part).update(mark)


def _between_replies(entries: list[Delivered | ToolResult], prompt: Prompt) -> list[Values]:
    """The results, and then one user message: only that can hold an image, and some templates allow no second."""
    messages: list[Values] = []
    parts: list[Values] = []
    for entry in entries:
        text, pictures = content_of(entry, prompt)
        if isinstance(entry, ToolResult):
            messages.append({"role": "tool", "tool_call_id": entry.call, "content": text})
            text = f"What call {entry.call} ({entry.name}) shows, as evidence:" if pictures else ""
        if text:
            parts.append({"type": "text", "text": text})
        parts += [{"type": "image_url", "image_url": {"url": picture.url}} for picture in pictures]
    if any("image_url" in part for part in parts):
        messages.append({"role": "user", "content": parts})
    elif parts:
        messages.append({"role": "user", "content": "\n\n".join(part["text"] for part in parts)})
    return messages


def _reply(model: Model, prompt: Prompt, entry: Reply) -> Values:
    native = native_for(model, entry) or {}
    signatures = native.get("calls") or [{}] * len(entry.calls)
    reasoning = native.get("message", {})
    is_gemini = model.vendor == "gemini" or (model.vendor != "openrouter" and "gemini" in model.name.lower())
    if is_gemini or "signature_placeholder" in prompt.adjustments:
        signatures = [signature or ({} if index else NO_SIGNATURE) for index, signature in enumerate(signatures)]
    if model.vendor in ("deepseek", "moonshot") or "reasoning_placeholder" in prompt.adjustments:
        reasoning = reasoning if reasoning.get("reasoning_content") else reasoning | NO_REASONING
    calls = [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": json_text(call.arguments)}}
        | extra
        for call, extra in zip(entry.calls, signatures, strict=True)
    ]
    message = {"role": "assistant", "content": entry.text or None, **reasoning}
    return message | {"tool_calls": calls} if calls else message


def _strict(messages: list[Values]) -> list[Values]:
    """Mistral wants ids of nine letters or digits, and a word from the model between a result and a user's message."""
    strict: list[Values] = []
    for message in messages:
        if message["role"] == "user" and strict[-1]["role"] == "tool":
            strict.append({"role": "assistant", "content": "…"})
        if message["role"] == "tool":
            message["tool_call_id"] = _short_id(message["tool_call_id"])
        for call in message.get("tool_calls", ()):
            call["id"] = _short_id(call["id"])
        strict.append(message)
    return strict


def _short_id(call_id: str) -> str:
    return call_id if len(call_id) == 9 and call_id.isalnum() else f"c{zlib.crc32(call_id.encode()):08x}"
