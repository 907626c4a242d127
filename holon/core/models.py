"""A model: how to reach it, and its limits and price by the settings, by its server and by the table."""

import re
from datetime import timedelta
from functools import cache
from urllib.parse import urlsplit

from msgspec import Struct

from holon.core.model_facts import Facts, Reasoning
from holon.core.provider_settings import Api, ModelSettings, Price

DEFAULT_CONTEXT_TOKENS = 128_000
ANTHROPIC_CONTEXT_TOKENS = 200_000
DEFAULT_OUTPUT_TOKENS = 32_000
LARGEST_UNASKED_WINDOW = 400_000  # each step pays for the whole history, so more than this must be asked for

_VENDORS = {
    "api.anthropic.com": "anthropic",
    "api.openai.com": "openai",
    "openrouter.ai": "openrouter",
    "generativelanguage.googleapis.com": "gemini",
    "api.deepseek.com": "deepseek",
    "api.x.ai": "xai",
    "api.mistral.ai": "mistral",
    "api.groq.com": "groq",
    "api.moonshot.ai": "moonshot",
    "api.z.ai": "zai",
}
_LOCAL_HOST = (
    r"[^.:]+|.*\.(local|localhost|lan|internal|home\.arpa|ts\.net)|::1|f[cde][0-9a-f]{2}:.*"
    r"|(0|10|127|192\.168|172\.(1[6-9]|2\d|3[01])|100\.(6[4-9]|[7-9]\d|1[01]\d|12[0-7]))(\.\d+){2,3}"
)


class Model(Struct, frozen=True, kw_only=True):
    provider: str
    name: str
    api: Api
    base_url: str
    key: str = ""
    key_command: str = ""  # run only when a request is about to be made; until then `key` is empty
    key_header: str = ""
    ca_file: str | None = None
    headers: dict[str, str] = {}
    chosen: ModelSettings = ModelSettings()  # by the operator
    chosen_price: Price | None = None
    stated: Facts = Facts()  # by its server
    listed: Facts = Facts()  # in the table

    @property
    def host(self) -> str:
        return _host_in(self.base_url)

    @property
    def vendor(self) -> str:
        """Whose service it is, by its address or else by the provider's name; "" if Holon does not know it."""
        return _vendor_of(self.base_url, self.provider)

    @property
    def is_nearby(self) -> bool:
        return bool(re.fullmatch(_LOCAL_HOST, self.host))

    @property
    def is_hosted(self) -> bool:
        """Whether somebody is likely to charge for it."""
        return bool(self.vendor) or not (self.is_nearby or self.provider == "ollama")

    @property
    def window(self) -> int:
        """0 if it is not known."""
        return self.stated.window or self.listed.window

    @property
    def most_output(self) -> int:
        return self.stated.most_output or self.listed.most_output

    @property
    def context_tokens(self) -> int:
        """The part of the window that Holon uses."""
        if chosen := self.chosen.context_tokens:
            return min(chosen, self.stated.window or chosen)
        usual = ANTHROPIC_CONTEXT_TOKENS if self.provider == "anthropic" else DEFAULT_CONTEXT_TOKENS
        return min(self.window or usual, LARGEST_UNASKED_WINDOW, self.listed.dearer_from or LARGEST_UNASKED_WINDOW)

    @property
    def max_output_tokens(self) -> int | None:
        chosen = self.chosen.max_output_tokens
        return chosen and min(chosen, self.stated.most_output or chosen)

    @property
    def reserved_tokens(self) -> int:
        """The part of the window that is left for the reply."""
        if self.max_output_tokens:
            return min(self.max_output_tokens, self.context_tokens // 2)
        return min(DEFAULT_OUTPUT_TOKENS, self.most_output or DEFAULT_OUTPUT_TOKENS, self.context_tokens // 4)

    @property
    def vision(self) -> bool:
        said = (self.chosen.vision, self.stated.vision, self.listed.vision)
        return next((can_see for can_see in said if can_see is not None), True)

    @property
    def reasoning(self) -> Reasoning | None:
        return self.listed.reasoning

    @property
    def price(self) -> Price | None:
        return self.chosen_price or self.listed.price

    @property
    def stall_timeout(self) -> timedelta:
        return self.chosen.stall_timeout or timedelta(minutes=10)

    def __repr__(self) -> str:
        return f"{self.provider}/{self.name}"


def _host_in(url: str) -> str:
    return urlsplit(url).hostname or ""


@cache  # a request asks for each entry of its history
def _vendor_of(base_url: str, provider: str) -> str:
    if (host := _host_in(base_url)).endswith(".azure.com"):
        return "azure"
    return _VENDORS.get(host) or (provider if provider in _VENDORS.values() else "")
