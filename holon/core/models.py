"""Which model the settings mean, and how to reach it."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from msgspec import Struct

from holon.core.errors import HolonError, not_found
from holon.core.records import build, to_values
from holon.core.settings import Api, Provider, Settings

BUILT_IN = {
    "anthropic": Provider(
        api="anthropic", base_url="https://api.anthropic.com", api_key_env="ANTHROPIC_API_KEY", context_tokens=200_000
    ),
    # OpenAI's reasoning models refuse tools on its chat API.
    "openai": Provider(api="openai-responses", base_url="https://api.openai.com/v1", api_key_env="OPENAI_API_KEY"),
    "openrouter": Provider(base_url="https://openrouter.ai/api/v1", api_key_env="OPENROUTER_API_KEY"),
    "gemini": Provider(
        base_url="https://generativelanguage.googleapis.com/v1beta/openai", api_key_env="GEMINI_API_KEY"
    ),
    "deepseek": Provider(base_url="https://api.deepseek.com", api_key_env="DEEPSEEK_API_KEY"),
    "ollama": Provider(base_url="http://127.0.0.1:11434/v1"),
}

# With no model configured, the first of these whose key is set.
DEFAULT_MODELS = {
    "anthropic": "claude-sonnet-5-6",
    "openai": "gpt-6.2-sol",
    "openrouter": "openrouter/auto",
    "gemini": "gemini-3.8-flash",
    "deepseek": "deepseek-flash",
}


DEFAULT_CONTEXT_TOKENS = 128_000
DEFAULT_OUTPUT_TOKENS = 32_000


class Model(Struct, frozen=True, kw_only=True):
    provider: str
    name: str
    api: Api
    base_url: str
    key: str
    max_output_tokens: int | None
    context_tokens: int
    reasoning_effort: str | None
    vision: bool
    stall_timeout: timedelta
    ca_file: str | None
    headers: dict[str, str]
    body: dict[str, Any]

    @property
    def reserved_tokens(self) -> int:
        """The part of the window that is left for the reply."""
        return min(
            self.max_output_tokens or DEFAULT_OUTPUT_TOKENS, self.context_tokens // (2 if self.max_output_tokens else 4)
        )

    def __repr__(self) -> str:
        return f"{self.provider}/{self.name}"


def choose_model(settings: Settings, variables: Mapping[str, str], home: str, named: str = "") -> Model:
    """`home` is the home's path as it would be typed in a shell, for the remedies."""
    named = named or settings.agent.model or settings.home.model or _default_model(settings, variables, home)
    provider_name, _, name = named.partition("/")
    if not name:
        raise HolonError(f'model {named!r} names no provider; write PROVIDER/MODEL, such as "ollama/{named}"')
    provider = _provider(settings, provider_name, home)
    if not (provider.base_url or "").startswith(("http://", "https://")):
        raise HolonError(f'provider {provider_name!r} needs base_url = "http://…" or "https://…" in {home}/config.toml')
    key = _secret(variables, provider.api_key_env, named, home) if provider.api_key_env else ""
    headers = {header: _secret(variables, variable, named, home) for header, variable in provider.headers_env.items()}
    return Model(
        provider=provider_name,
        name=name,
        api=provider.api or "openai-chat",
        base_url=(provider.base_url or "").rstrip("/"),
        key=key,
        max_output_tokens=provider.max_output_tokens,
        context_tokens=provider.context_tokens or DEFAULT_CONTEXT_TOKENS,
        reasoning_effort=provider.reasoning_effort,
        vision=provider.vision is not False,
        ca_file=provider.ca_file or variables.get("SSL_CERT_FILE") or variables.get("REQUESTS_CA_BUNDLE"),
        headers=provider.headers | headers,
        body=provider.body,
        stall_timeout=provider.stall_timeout or timedelta(minutes=10),
    )


def _secret(variables: Mapping[str, str], name: str, model: str, home: str) -> str:
    value = variables.get(name, "").strip()
    if not value:
        raise HolonError(f"{model} needs {name}; type: {_how_to_set(name, home)}")
    if not (value.isascii() and value.isprintable()):
        raise HolonError(f"{name} holds characters that no key has; set it again")
    return value


def _provider(settings: Settings, name: str, home: str) -> Provider:
    """A built-in provider, with the keys that config.toml gives laid over it."""
    known = BUILT_IN | settings.home.providers
    if name not in known:
        remedy = f"use one of {', '.join(known)}, or add [providers.{name}] to {home}/config.toml"
        raise not_found("provider", name, known, remedy)
    return build(Provider, to_values(BUILT_IN.get(name, Provider())) | to_values(known[name]))


def _default_model(settings: Settings, variables: Mapping[str, str], home: str) -> str:
    keys = {name: _provider(settings, name, home).api_key_env or "" for name in DEFAULT_MODELS}
    for name, key in keys.items():
        if variables.get(key, "").strip():
            return f"{name}/{DEFAULT_MODELS[name]}"
    first, *others = keys.values()
    raise HolonError(
        f"no model is set up; type `holon init`, or: {_how_to_set(first, home)}"
        f' (or {", ".join(others)}; for a local model, put model = "ollama/NAME" in {home}/config.toml)'
    )


def _how_to_set(key: str, home: str) -> str:
    return f"(umask 077; mkdir -p {home}; echo '{key}=your-key' >> {home}/secrets.env)"
