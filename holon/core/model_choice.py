"""Which model the settings mean."""

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from msgspec.structs import replace

from holon.core.errors import HolonError, not_found
from holon.core.model_facts import Facts, look_up
from holon.core.models import DEFAULT_CONTEXT_TOKENS, Model
from holon.core.provider_settings import ModelSettings, Provider
from holon.core.records import build, to_values
from holon.core.settings import Settings

BUILT_IN = {
    "anthropic": Provider(api="anthropic", base_url="https://api.anthropic.com", api_key_env="ANTHROPIC_API_KEY"),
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

_BORROWED_NAMES = ("gpt-3", "gpt-4")  # under which local servers offer models of their own

# Set for other programs, these could send a key to a place that the operator never chose for Holon.
URL_VARIABLES = {"anthropic": "ANTHROPIC_BASE_URL", "openai": "OPENAI_BASE_URL", "ollama": "OLLAMA_HOST"}


def choose_model(
    settings: Settings, variables: Mapping[str, str], home: str, named: str = "", table: str = ""
) -> Model:
    """`home` is the home's path as it would be typed in a shell, for the remedies."""
    model = describe(settings, variables, home, named, table)
    provider = _provider(settings, model.provider, home)
    key_variable = None if provider.api_key_command else provider.api_key_env
    key = _secret(variables, key_variable, model, home) if key_variable else ""
    headers = {header: _secret(variables, variable, model, home) for header, variable in provider.headers_env.items()}
    return replace(model, key=key, headers=provider.headers | headers)


def describe(settings: Settings, variables: Mapping[str, str], home: str, named: str, table: str) -> Model:
    """Without its secrets, which need not be set."""
    named = named or settings.agent.model or settings.home.model or _default_model(settings, variables, home)
    provider_name, _, name = named.partition("/")
    if not name:
        raise HolonError(f'model {named!r} names no provider; write PROVIDER/MODEL, such as "ollama/{named}"')
    provider = _provider(settings, provider_name, home)
    base_url = _base_url(settings, provider_name, provider, variables)
    if not _is_url(base_url):
        raise HolonError(f'provider {provider_name!r} needs base_url = "http://…" or "https://…" in {home}/config.toml')
    model = Model(
        provider=provider_name,
        name=name,
        api=provider.api or "openai-chat",
        base_url=base_url.rstrip("/"),
        key_command=provider.api_key_command or "",
        key_header=provider.api_key_header or "",
        ca_file=provider.ca_file or variables.get("SSL_CERT_FILE") or variables.get("REQUESTS_CA_BUNDLE"),
        chosen=_laid_over(provider, settings.home.models.get(named, ModelSettings())),
        chosen_price=settings.home.prices.get(named),
    )
    return replace(model, listed=_listed(model, table))


def _listed(model: Model, table: str) -> Facts:
    """A server nearby may be a gateway to the model that it names, or may only have borrowed the name."""
    facts = look_up(table, model.vendor, model.name)
    if model.is_hosted:
        return facts
    if model.provider == "ollama" or model.name.startswith(_BORROWED_NAMES):
        return Facts()
    return replace(facts, window=facts.window if facts.window > DEFAULT_CONTEXT_TOKENS else 0, vision=None)


def ignored_url_variable(settings: Settings, variables: Mapping[str, str], model: Model) -> str | None:
    """The name of one that is set, and that the operator may expect to count."""
    variable = URL_VARIABLES.get(model.provider, "")
    is_built_in = variable and model.base_url == BUILT_IN[model.provider].base_url
    if not is_built_in or settings.home.providers.get(model.provider, Provider()).base_url:
        return None
    value = variables.get(variable, "").strip()
    url = _ollama_url(value) if value and model.provider == "ollama" else value
    return variable if url and url.rstrip("/").removesuffix("/v1") != model.base_url.removesuffix("/v1") else None


def _base_url(settings: Settings, name: str, provider: Provider, variables: Mapping[str, str]) -> str:
    has_secrets = provider.api_key_env or provider.api_key_command or provider.headers_env or provider.headers
    is_free_to_move = name == "ollama" and not (has_secrets or settings.home.providers.get(name, Provider()).base_url)
    if is_free_to_move and (host := variables.get(URL_VARIABLES[name], "").strip()):
        return _ollama_url(host)
    return provider.base_url or ""


def _ollama_url(host: str) -> str:
    """As Ollama reads it. The server is given the same variable, where 0.0.0.0 means every address."""
    if "://" not in host:
        authority, slash, path = host.partition("/")
        host = f"http://{authority}{'' if re.search(':[0-9]+$', authority) else ':11434'}{slash}{path}"
    return re.sub(r"//(0\.0\.0\.0|\[::\])?(?=[:/]|$)", "//127.0.0.1", host, count=1).rstrip("/") + "/v1"


def _is_url(url: str) -> bool:
    try:
        return url.startswith(("http://", "https://")) and bool(urlsplit(url).hostname)
    except ValueError:
        return False


def _laid_over(provider: Provider, own: ModelSettings) -> ModelSettings:
    values = to_values(provider) | to_values(own) | {"body": provider.body | own.body}
    return build(ModelSettings, values, strict=False)


def _secret(variables: Mapping[str, str], name: str, model: Model, home: str) -> str:
    value = variables.get(name, "").strip()
    if not value:
        raise HolonError(f"{model!r} needs {name}; type: {_how_to_set(name, home)}")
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
    providers = {name: _provider(settings, name, home) for name in DEFAULT_MODELS}
    for name, provider in providers.items():
        if provider.api_key_command or variables.get(provider.api_key_env or "", "").strip():
            return f"{name}/{DEFAULT_MODELS[name]}"
    first, *others = (provider.api_key_env or "" for provider in providers.values())
    raise HolonError(
        f"no model is set up; type `holon init`, or: {_how_to_set(first, home)}"
        f' (or {", ".join(others)}; for a local model, put model = "ollama/NAME" in {home}/config.toml)'
    )


def _how_to_set(key: str, home: str) -> str:
    return f"(umask 077; mkdir -p {home}; echo '{key}=your-key' >> {home}/secrets.env)"
