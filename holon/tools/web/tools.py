from holon.core.records import Values
from holon.tools.base import Call, Tool


class WebFetch(Tool, frozen=True, kw_only=True):
    """Read an http(s) URL: a page as Markdown, text or an image. To read on, give next_offset as offset."""

    url: str
    offset: int = 0

    def run(self, call: Call) -> Values:
        from holon.tools.web import fetching

        return fetching.fetch(call, self.url, self.offset)


class WebSearch(Tool, frozen=True, kw_only=True):
    """Search the web. Read a result with WebFetch."""

    query: str

    def run(self, call: Call) -> Values:
        from holon.tools.web import searching

        return searching.search(call, self.query)
