"""What a server says of a model's limits when it is asked. Asking costs nothing."""

import json
from typing import Any

import urllib3

from holon.core.entries import Delivered
from holon.core.model_facts import Facts
from holon.core.models import Model
from holon.core.records import Values
from holon.providers import client, transport
from holon.providers.base import Prompt, Request, endpoint

SECONDS = 5
LARGEST = 16 * 2**20
_WINDOWS = ("max_input_tokens", "max_model_len", "context_length", "context_window", "max_context_length", "n_ctx")
_OUTPUTS = ("max_tokens", "max_completion_tokens")


def any_request(model: Model) -> Request:
    return client.request(model, Prompt("", [], [Delivered(messages=[], text=".")]))


def url_of_list(model: Model) -> str:
    return endpoint(model, "/v1/models", without="/v1") if model.api == "anthropic" else endpoint(model, "/models")


def call(model: Model, method: str, url: str, body: Values | None = None) -> urllib3.BaseHTTPResponse:
    headers = {"User-Agent": "holon", **any_request(model).headers}
    return transport.pool_for(model).request(
        method, url, json=body, headers=headers, timeout=SECONDS, retries=False, redirect=False, preload_content=False
    )


def facts_of(model: Model) -> Facts:
    """As far as the server answers."""
    try:
        entry = _entry(_get(model, url_of_list(model)).get("data"), model, "id")
        entry = {**entry, **(entry.get("meta") or {})}
        window = _count(entry, *_WINDOWS) or (_loaded_window(model) if model.is_nearby and not model.vendor else 0)
        modalities = (entry.get("architecture") or {}).get("input_modalities")
        return Facts(
            window=window,
            most_output=_count(entry.get("top_provider") or entry, *_OUTPUTS),
            vision="image" in modalities if modalities else None,
        )
    except (urllib3.exceptions.HTTPError, OSError, LookupError, TypeError, AttributeError):
        return Facts()


def _loaded_window(model: Model) -> int:
    """By llama-server, Ollama or LM Studio. Each runs a model with a window of its own choosing."""

    def beside(path: str) -> Values:
        return _get(model, endpoint(model, path, without="/v1"))

    if window := _count(beside("/props").get("default_generation_settings") or {}, "n_ctx"):
        return window
    if window := _count(_entry(beside("/api/ps").get("models"), model, "name"), "context_length"):
        return window
    loaded = _entry(beside("/api/v1/models").get("models"), model, "key").get("loaded_instances")
    return _count(loaded[0]["config"], "context_length") if loaded else 0


def _get(model: Model, url: str) -> Values:
    with call(model, "GET", url) as response:
        try:
            return dict(json.loads(response.read(LARGEST))) if response.status == 200 else {}
        except (ValueError, TypeError, RecursionError):
            return {}


def _entry(entries: list[Values] | None, model: Model, key: str) -> Values:
    names = (model.name, f"models/{model.name}", f"{model.name}:latest")
    return next((entry for entry in entries or () if entry.get(key) in names), {})


def _count(values: dict[str, Any], *keys: str) -> int:
    return next((count for key in keys if type(count := values.get(key)) is int and 0 < count < 10**9), 0)
