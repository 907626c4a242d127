"""Keys and tokens, which are blotted out of whatever comes in before it is stored or shown to a model."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar, cast

from holon.core.model_choice import BUILT_IN
from holon.core.settings import HomeConfig

T = TypeVar("T")

SHORTEST = 12  # anything shorter is a placeholder for a local server, and may be a common word
_SECRET_NAME = r"(?i)((^|_)(key|pat|pass|dsn|webhook(_url)?)|apikey|token|secret|password|passwd|passphrase)$"
_LOGIN_IN_URL = r"://([^/:@\s]*:([^/\s]+)@)"


def secrets_among(variables: Mapping[str, str]) -> list[str]:
    """The values that are secret by their name, or as a URL's password. The model may need to read the others."""
    found = [value.strip() for name, value in variables.items() if re.search(_SECRET_NAME, name)]
    for value in variables.values():
        if login := re.search(_LOGIN_IN_URL, value):
            found += login.groups()  # the password, and with its user in case it is too short alone
    return found


def keys_in(settings: HomeConfig, *sources: Mapping[str, str], further: Sequence[str] = ()) -> list[str]:
    providers = [*BUILT_IN.values(), *settings.providers.values()]
    names = {name or "" for provider in providers for name in (provider.api_key_env, *provider.headers_env.values())}
    names.update(channel.token_env for channel in settings.channels.values())
    if settings.search:
        names.add(settings.search.key_variable)
    values = {source.get(name, "").strip() for source in sources for name in names}.union(further)
    return sorted((value for value in values if len(value) >= SHORTEST and value.isascii()), key=len, reverse=True)


def masked(keys: Sequence[str], value: T) -> T:
    """Text, bytes, or plain values that hold text, with asterisks for each key."""
    given: Any = value
    match value:
        case str():
            for key in keys:
                given = given.replace(key, "*" * len(key))
        case bytes():
            for key in keys:
                given = given.replace(key.encode(), b"*" * len(key))
        case list():
            given = [masked(keys, element) for element in value]
        case dict():
            given = {name: masked(keys, element) for name, element in value.items()}
    return cast(T, given)
