"""Replies over the Chat Completions API, in the many forms in which servers stream them."""

import json
from collections.abc import Iterable
from typing import Any

from holon.core.entries import Usage
from holon.core.records import Values
from holon.providers.base import json_text
from holon.providers.billing import with_bill
from holon.providers.failures import broken_off, declined
from holon.providers.raw_replies import RawCall, RawReply, with_stop_reason

_DETAIL_FIELDS = {"reasoning.text": "text", "reasoning.summary": "summary"}


def has_content(event: Values) -> bool:
    deltas = map(_delta, event.get("choices") or ())
    return any(value for delta in deltas for key, value in delta.items() if key != "role")


def text_in(event: Values) -> str:
    return "".join(_text(_delta(choice)) for choice in event.get("choices") or ())


def _delta(choice: Values) -> Values:
    return choice.get("delta") or choice.get("message") or {}


def _text(delta: Values) -> str:
    """Mistral sends a list of parts, with its thinking among them."""
    content = delta.get("content") or ""
    return content if isinstance(content, str) else "".join(part["text"] for part in content if part["type"] == "text")


def read(events: Iterable[Values]) -> RawReply:
    texts: list[str] = []
    calls, reasoning = _Calls(), _Reasoning()
    usage = finish_reason = None
    for event in events:
        for choice in (event.get("choices") or [])[:1]:
            delta = _delta(choice)
            finish_reason = choice.get("finish_reason") or finish_reason
            usage = choice.get("usage") or usage
            texts.append(_text(delta) or delta.get("refusal") or "")
            reasoning.add(delta)
            for fragment in delta.get("tool_calls") or ():
                calls.add(fragment)
        usage = event.get("usage") or (event.get("x_groq") or {}).get("usage") or usage
        if event.get("usage") and event.get("choices") == [] and event["usage"].get("completion_tokens"):
            finish_reason = finish_reason or "stop"  # some servers give no reason, and end with this count alone
    if finish_reason in (None, "error"):
        raise broken_off()
    if finish_reason.startswith(("content_filter", "refusal", "sensitive")):
        raise declined(finish_reason, _usage(usage) if usage else None)
    thoughts = reasoning.joined()
    native = {"message": thoughts, "calls": calls.extras} if thoughts or any(calls.extras) else None
    reply = RawReply(text="".join(texts), calls=calls.joined(), usage=usage and _usage(usage), native=native)
    return with_stop_reason(reply, finish_reason)


def _usage(counts: Values) -> Usage:
    sent = counts.get("prompt_tokens") or 0
    # xAI and Gemini charge for reasoning, but count it only in the total.
    received = max(counts.get("completion_tokens") or 0, (counts.get("total_tokens") or 0) - sent)
    details = counts.get("prompt_tokens_details") or {}
    cached = details.get("cached_tokens") or counts.get("prompt_cache_hit_tokens") or counts.get("cached_tokens") or 0
    return with_bill(Usage(sent, received, cached, details.get("cache_write_tokens") or 0), counts)


class _Reasoning:
    """Joins it from its pieces, to be sent back."""

    def __init__(self) -> None:
        self._plain: list[str] = []
        self._details: list[tuple[Values, list[str]]] = []  # each with the pieces of its text

    def add(self, delta: Values) -> None:
        if delta.get("reasoning_content") is not None:
            self._plain.append(delta["reasoning_content"])
        for detail in delta.get("reasoning_details") or ():
            field = _DETAIL_FIELDS.get(detail.get("type"))
            last = self._details[-1][0] if self._details else {}
            is_same = all(last.get(key) == detail.get(key) for key in ("type", "index"))
            if field and is_same and not last.get("signature"):  # a signature covers the whole text
                last |= {key: value for key, value in detail.items() if value}
            else:
                self._details.append((detail, []))
            if field and detail.get(field):
                self._details[-1][1].append(detail[field])

    def joined(self) -> Values:
        details = [
            one | {_DETAIL_FIELDS[one["type"]]: "".join(texts)} if texts else one for one, texts in self._details
        ]
        plain: Values = {"reasoning_content": "".join(self._plain)} if self._plain else {}
        return plain | {"reasoning_details": details} if details else plain


class _Calls:
    """Joins streamed fragments into calls, for servers that omit ids or give parallel calls one index."""

    def __init__(self) -> None:
        self.extras: list[Values] = []
        self._calls: list[RawCall] = []  # whose arguments are still in pieces
        self._position_of: dict[Any, int] = {}

    def add(self, fragment: Values) -> None:
        function = fragment.get("function") or {}
        index, call_id, name = fragment.get("index"), fragment.get("id") or "", function.get("name") or ""
        arguments = function.get("arguments") or ""
        piece = arguments if isinstance(arguments, str) else json_text(arguments)
        position = self._position_of.get(index)
        if position is None or _begins_another(self._calls[position], call_id, name, piece):
            position = self._position_of[index] = len(self._calls)
            self._calls.append(RawCall(arguments=[]))
            self.extras.append({})
        call = self._calls[position]
        call.id, call.name = call.id or call_id, call.name or name
        if piece:
            call.arguments.append(piece)
        if fragment.get("extra_content"):
            self.extras[position]["extra_content"] = fragment["extra_content"]

    def joined(self) -> list[RawCall]:
        return [RawCall(call.id, call.name, "".join(call.arguments)) for call in self._calls]


def _begins_another(call: RawCall, call_id: str, name: str, piece: str) -> bool:
    if not (name and call.name):
        return False
    if name != call.name or (call_id and call.id and call_id != call.id):
        return True
    return (piece.lstrip().startswith("{") if piece else not call_id) and _is_whole(call.arguments)


def _is_whole(pieces: list[str]) -> bool:
    """Some servers repeat the name with every piece, so parsing is the last resort."""
    if not (pieces and pieces[-1].rstrip().endswith("}")):
        return False
    try:
        json.loads("".join(pieces))
    except ValueError:
        return False
    return True
