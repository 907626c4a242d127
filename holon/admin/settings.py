"""Reading and writing settings and keys by command."""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

from holon.core.actors import Actor
from holon.core.errors import InvalidError, NotFoundError
from holon.core.model_choice import BUILT_IN, DEFAULT_MODELS
from holon.core.records import Record, Values, build, to_values
from holon.core.settings import DEFAULT_LIMITS, AgentConfig, HomeConfig
from holon.core.text import decode, sniff_encoding
from holon.home import address, config, documents, skeleton, toml_text
from holon.home.layout import Agent, Home
from holon.system import durable


def get(place: Home | Agent, key: str) -> Any:
    """With its default, if it is not set."""
    record = config.read_home_config(place) if isinstance(place, Home) else config.read_agent_config(place.path)
    value: Any = to_values(record, everything=True)
    if isinstance(place, Home):
        value["limits"] = DEFAULT_LIMITS | value["limits"]
    for part in _parts(key):
        if not isinstance(value, dict) or value.get(part) is None:
            raise NotFoundError(f"{key} is not set; `holon config get` shows what is")
        value = value[part]
    return value


def put(actor: Actor, place: Home | Agent, values: Values) -> None:
    """Set dotted keys, keeping the rest of the file as it is. Nothing is written unless the result is valid."""
    actor.require_operator("change settings")

    def edit(text: str) -> str:
        for key, value in values.items():
            text = toml_text.put(text, _parts(key) or [""], value)
        return text

    _revise(place, edit)


def remove(actor: Actor, place: Home | Agent, path: list[str]) -> None:
    actor.require_operator("change settings")
    _revise(place, lambda text: toml_text.remove(text, path))


def _revise(place: Home | Agent, edit_text: Callable[[str], str]) -> None:
    kind: type[Record] = HomeConfig if isinstance(place, Home) else AgentConfig

    def edit(data: bytes) -> bytes:
        documents.require_parsable(place.config, data)
        edited = documents.with_text_edited(data, edit_text)
        build(kind, toml_text.parse(decode(edited)))
        return edited

    edit(place.config.read_bytes() if place.config.exists() else b"")  # so that a refused edit sets up no home
    with _changing_settings(place if isinstance(place, Home) else place.home):
        if not place.config.exists():
            place.config.touch()
        durable.revise(place.config, edit, documents.LARGEST)


def choose_model(actor: Actor, agent: Agent, name: str) -> None:
    """For one agent. Nothing is written unless its provider is known and has its key."""
    present = config.read_settings(agent)
    if present.agent.command:
        raise InvalidError(f"{agent.name} is a program, which Holon cannot give a model; see its agent.toml")
    if present.agent.parent:
        raise InvalidError(f"{agent.name} uses the model of its parent; choose one for {present.agent.parent}")
    config.read_model(agent, present, name)
    put(actor, agent, {"model": name})


def _changing_settings(home: Home) -> AbstractContextManager[None]:
    skeleton.set_up_home(home)
    return home.settings_lock()


def api_token(actor: Actor, home: Home) -> str:
    actor.require_operator("read the API token")
    return address.bearer_token(home)


def value_from(text: str) -> Any:
    """TOML if it reads as a number, a boolean, a list or a table; otherwise the text itself."""
    try:
        value = toml_text.parse(f"value = {text}")["value"]
    except InvalidError:
        return text
    return value if isinstance(value, int | float | list | dict) and "#" not in text.partition('"')[0] else text


class ModelChoice:
    """The settings that make `model` the home's. A built-in provider's name alone stands for its default model."""

    def __init__(self, home: Home, model: str, base_url: str | None) -> None:
        self.home = home
        self.provider = provider = model.partition("/")[0]
        if "/" not in model and provider not in DEFAULT_MODELS:
            raise InvalidError(f"{model!r} has no default model; write PROVIDER/MODEL")
        known = [*filter(None, (config.read_home_config(home).providers.get(provider), BUILT_IN.get(provider)))]
        if not (known or base_url):
            raise InvalidError(f"{provider!r} is not one of {', '.join(BUILT_IN)}; add --base-url")
        self.key_variable = next((one.api_key_env for one in known if one.api_key_env), None)
        self.values: Values = {"model": model if "/" in model else f"{model}/{DEFAULT_MODELS[model]}"}
        if base_url:
            self.values[f'providers."{provider}".base_url'] = base_url

    def store_key(self, actor: Actor, key: str) -> Path:
        actor.require_operator("store a key")
        if not self.key_variable:
            self.key_variable = f"{self.provider.upper().replace('-', '_')}_API_KEY"
            self.values[f'providers."{self.provider}".api_key_env'] = self.key_variable
        if not re.fullmatch(r"[!#-&(-~]+", key):
            cause = "the key is empty, or holds spaces, quotes or other characters that no key has"
            raise InvalidError(f"{cause}; paste it again")
        return store_secret(actor, self.home, self.key_variable, key)


def store_secret(actor: Actor, home: Home, name: str, secret: str) -> Path:
    actor.require_operator("store a key")
    line = secret_line(name, secret)
    with _changing_settings(home):
        data = home.secrets.read_bytes() if home.secrets.exists() else b""
        mark, _ = sniff_encoding(data)
        # As bytes, since another secret may not be UTF-8, or may hold what `str.splitlines` takes for a line break.
        lines = (decode(data).encode() if mark else data).splitlines()
        kept = [old for old in lines if not re.match(rf"\s*(export\s+)?{re.escape(name)}\s*=", decode(old))]
        durable.write(home.secrets, b"\n".join([*kept, line.encode(), b""]), 0o600)
    return home.secrets


def secret_line(name: str, secret: str) -> str:
    """A password may hold spaces and quotes."""
    for line in (f"{name}={quote}{secret}{quote}" for quote in ("", '"', "'")):
        with suppress(InvalidError):
            if config.parse_secrets(line) == {name: secret}:
                return line
    raise InvalidError(
        "secrets.env cannot hold that secret, as it has a line break or both kinds of quote; make another"
    )


def _parts(key: str) -> list[str]:
    return [quoted or bare for quoted, bare in re.findall(r'"([^"]+)"|([^."]+)', key)]
