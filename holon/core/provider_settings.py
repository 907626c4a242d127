"""What config.toml may say about a provider, a model and its price."""

from datetime import timedelta
from typing import Any, Literal

from holon.core.errors import InvalidError
from holon.core.names import is_header_name
from holon.core.records import Record, at_least

Api = Literal["anthropic", "openai-chat", "openai-responses"]


class ModelSettings(Record, frozen=True, kw_only=True):
    context_tokens: int | None = None
    stall_timeout: timedelta | None = None
    max_output_tokens: int | None = None
    reasoning_effort: str | None = None
    vision: bool | None = None
    body: dict[str, Any] = {}

    def __post_init__(self) -> None:
        for key in ("context_tokens", "max_output_tokens"):
            if (value := getattr(self, key)) is not None:
                at_least(1, value, key)


class Provider(ModelSettings, frozen=True, kw_only=True):
    """With the settings that all its models share."""

    api: Api | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    api_key_command: str | None = None
    api_key_header: str | None = None  # in place of the API's own
    ca_file: str | None = None
    headers: dict[str, str] = {}
    headers_env: dict[str, str] = {}  # each header's value is in the variable named here

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, value in (self.headers | self.headers_env).items():
            if not is_header_name(name) or not (value.isascii() and value.isprintable()):
                raise InvalidError(f"{name!r} cannot be sent as a header; use one line of ASCII", "headers")
        if self.api_key_header and not is_header_name(self.api_key_header):
            raise InvalidError('api_key_header is not a header\'s name; write it like "api-key"', "api_key_header")
        if "\0" in (self.api_key_command or ""):
            raise InvalidError("api_key_command holds a NUL character; remove it", "api_key_command")


class Price(Record, frozen=True, kw_only=True):
    """For a million tokens."""

    input: float
    output: float
    cached: float | None = None
    cache_write: float | None = None
    long_cache_write: float | None = None  # for the provider's longer lifetime
