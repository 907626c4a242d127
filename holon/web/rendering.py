"""From a screen's values to HTML. Every link is relative, so that a proxy may put the page under any path."""

import os
import zlib
from functools import partial
from pathlib import Path
from typing import NamedTuple

import jinja2
from starlette.requests import Request
from starlette.responses import HTMLResponse

from holon.core import page_paths
from holon.core.briefs import summary_in
from holon.core.questions import may_i
from holon.core.text import one_line, printable, storable, verbatim
from holon.home.layout import tilde
from holon.system import clock
from holon.web import prose, words

STATIC = Path(__file__).parent / "static"


class Screen(NamedTuple):
    template: str
    values: dict[str, object]


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("holon.web"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters |= {
    "markdown": prose.markdown,
    "with_code": prose.with_code,
    "one_line": one_line,
    "printable": printable,
    "verbatim": verbatim,
    "tilde": tilde,
    "sentence": words.sentence,
    "span": words.span,
    "count": words.count,
    "short": words.short_number,
    "money": words.money,
    "doing": words.doing,
    "reason": words.reason_of,
    "summary": summary_in,
    "may_i": may_i,
}
_templates.globals["edition"] = f"{zlib.crc32(b''.join(map(Path.read_bytes, sorted(STATIC.iterdir())))):08x}"


def render(request: Request, screen: Screen, status: int = 200) -> HTMLResponse:
    root, now, zone = root_of(request), clock.now(), clock.zone()
    html = _templates.get_template(screen.template).render(
        root=root,
        here=_path_of(request),
        link=lambda *parts: root + page_paths.of_agent(*parts),
        key=os.urandom(12).hex(),
        now=now,
        distance=partial(words.distance, now=now),
        local=partial(words.local, now=now, zone=zone),
        **screen.values,
    )
    return HTMLResponse(storable(html), status)


def root_of(request: Request) -> str:
    return "../" * _path_of(request).count("/") or "./"


def _path_of(request: Request) -> str:
    """From the page's root, as the browser wrote it."""
    path: str = request.scope["raw_path"].decode("latin-1")
    return path.removeprefix(page_paths.ROOT)
