"""The search services: how each is asked, and what its answer says."""

import re
from collections.abc import Mapping
from html import unescape
from typing import NamedTuple
from urllib.parse import urlencode

import msgspec

from holon.core.errors import HolonError
from holon.core.settings import Search
from holon.core.text import one_line

MOST_RESULTS = 10
BRAVE_URL = "https://api.search.brave.com"


class Service(NamedTuple):
    kind: str
    url: str
    key: str

    def url_for(self, query: str) -> str:
        if self.kind == "brave":
            endpoint, options = "/res/v1/web/search", {"count": str(MOST_RESULTS)}
        else:
            endpoint, options = "/search", {"format": "json"}
        return f"{self.url.rstrip('/').removesuffix(endpoint)}{endpoint}?{urlencode({'q': query, **options})}"

    @property
    def headers(self) -> dict[str, str]:
        """SearXNG has no keys, but a proxy in front of it may."""
        if self.kind == "brave":
            return {"X-Subscription-Token": self.key}
        return {"Authorization": f"Bearer {self.key}"} if self.key else {}


def service_of(search: Search, variables: Mapping[str, str], home: str) -> Service:
    """Raises if something is missing. `home` is the home's path, for the remedies."""
    if search.kind == "searxng" and not search.url:
        raise HolonError(
            f'the search service has no address; put url = "https://…" under [search] in {home}/config.toml'
        )
    name = search.key_variable
    key = variables.get(name, "").strip() if name else ""
    if name and not key:
        raise HolonError(f"the search service needs {name}; put {name}=your-key in {home}/secrets.env")
    if not (key.isascii() and key.isprintable()):
        raise HolonError(f"{name} holds characters that no key has; set it again")
    return Service(search.kind, search.url or BRAVE_URL, key)


class _Hit(msgspec.Struct):
    url: str | None = None
    title: str | None = None
    content: str | None = None  # SearXNG's snippet, as text
    description: str | None = None  # Brave's, as HTML
    published: str | None = msgspec.field(default=None, name="publishedDate")
    page_age: str | None = None


class _Hits(msgspec.Struct):
    results: list[_Hit] = []


class _SearxngAnswer(msgspec.Struct):
    results: list[_Hit]
    unresponsive_engines: list[list[str]] = []


class _BraveAnswer(msgspec.Struct):
    type: str
    web: _Hits | None = None  # left out when nothing is found


def results_in(kind: str, answer: str) -> list[str]:
    """Each result as text: its title, its URL and a snippet."""
    failed: list[list[str]] = []
    try:
        if kind == "brave":
            hits = (msgspec.json.decode(answer, type=_BraveAnswer).web or _Hits()).results
        else:
            found = msgspec.json.decode(answer, type=_SearxngAnswer)
            hits, failed = found.results, found.unresponsive_engines
    except (msgspec.DecodeError, RecursionError):
        remedy = "the operator should check search.kind and search.url in config.toml"
        raise HolonError(f"the search service did not answer as {kind} does; {remedy}") from None
    if failed and not hits:  # which must not read as "there is no such thing"
        causes = one_line(", ".join(": ".join(engine) for engine in failed), 200)
        raise HolonError(f"nothing was found, but some of SearXNG's engines failed ({causes}); try again later")
    usable = [hit for hit in hits if re.fullmatch(r"https?://\S{1,2000}", hit.url or "")]
    return [_described(number, hit, kind) for number, hit in enumerate(usable[:MOST_RESULTS], 1)]


def _described(number: int, hit: _Hit, kind: str) -> str:
    title, snippet = hit.title or "(no title)", hit.content or ""
    if kind == "brave":
        title, snippet = unescape(title), unescape(re.sub("</?strong>", "", hit.description or ""))
    date = one_line((hit.published or hit.page_age or "")[:10])
    lines = [f"{number}. {one_line(title, 200)}" + (f" ({date})" if date else ""), hit.url, one_line(snippet, 500)]
    return "\n".join(filter(None, lines))


def remedy_for(kind: str, status: int) -> str:
    """For an answer with a status other than 200."""
    if 300 <= status < 400:
        return "redirects are not followed, so the operator should put the final address in search.url in config.toml"
    if status == 429 or status >= 500:
        return "try again later"
    if kind == "searxng" and status == 403:
        return "the operator should add json to search.formats in SearXNG's settings.yml"
    if status == 422:  # Brave's answer to a wrong key, and to a long query
        return "shorten the query if it is long; otherwise the operator should check the key"
    return "the operator should check the key, and [search] in config.toml"
