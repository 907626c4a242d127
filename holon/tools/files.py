"""The tool that reads a file."""

from bisect import bisect_right
from itertools import accumulate
from pathlib import Path

from msgspec import to_builtins

from holon.core.entries import FileKnown
from holon.core.errors import HolonError
from holon.core.images import is_image
from holon.core.records import Values
from holon.core.rewriting import TextFile
from holon.core.text import start_that_fits
from holon.home import attachments
from holon.tools import file_access as access
from holon.tools.base import Call, Tool
from holon.work import workspaces

PAGE_CHARACTERS = 24_000
PAGE_LINES = 2000


class ReadFile(Tool, frozen=True, kw_only=True):
    """Read a text file, see an image, or list a folder."""

    path: str
    start_line: int = 1
    max_lines: int = PAGE_LINES

    def run(self, call: Call) -> Values:
        workspaces.prepare(call.store)
        path = access.permitted(view := call.store.view(), self.path, writing=False)
        if path.is_dir():
            return self._paged(call, path, [f"{name}\n" for name in access.names_in(view, path)])
        if not path.exists():
            raise HolonError(f"{path}: No such file or directory; {access.namesake(view, path) or 'list its folder'}")
        if is_image(data := access.read(view, path)):
            image = attachments.keep_image(view.agent, data)
            return {"path": str(path), "image": str(image), "images": [to_builtins(image)]}
        if (file := TextFile(self.path, data)).is_binary:
            raise HolonError(f"{path} is not a text file or an image; look at it with ExecCommand")
        result = self._paged(call, path, file.lines())
        first, next_line = max(self.start_line, 1), result.get("next_line", 0)
        is_a_glance = self.max_lines < PAGE_LINES and next_line in (0, first + self.max_lines)
        _note_read(call, str(path), access.digest(data), first, next_line, is_a_glance=is_a_glance)
        return result

    def _paged(self, call: Call, path: Path, lines: list[str]) -> Values:
        first = max(self.start_line, 1)
        wanted = lines[first - 1 : first - 1 + max(self.max_lines, 1)]
        page = _page(wanted, call.text_room)
        result: Values = {"path": str(path), "content": "".join(page), "total_lines": len(lines)}
        if first + len(page) <= len(lines):
            result["next_line"] = first + len(page)
        if page and page[0] != wanted[0]:
            result["remark"] = (
                f"line {first} has {len(wanted[0])} characters; a command such as `cut -c` shows the rest"
            )
        return result


def _note_read(call: Call, path: str, digest: str, first: int, next_line: int, *, is_a_glance: bool) -> None:
    """`next_line` is 0 at the end of the file. Whoever glances at a file knows that there is more."""
    known = call.store.ledger.known_files.get(path)
    if known and known.digest == digest:
        unread_from = known.unread_from
    elif is_a_glance and not known:
        unread_from = 0
    else:
        unread_from = 1
    if first <= unread_from:
        unread_from = max(next_line, unread_from) if next_line else 0
    is_news = known is None or (known.digest, known.unread_from) != (digest, unread_from)
    if is_news and call.actor.may_change(call.store.agent.name):
        with call.changing() as change:
            change.record(FileKnown(path=path, digest=digest, unread_from=unread_from))


def _page(lines: list[str], room: int) -> list[str]:
    """Whole lines, unless the first alone is too long."""
    fitting = start_that_fits("".join(lines)[:PAGE_CHARACTERS], room)
    count = bisect_right(list(accumulate(map(len, lines))), len(fitting))
    return lines[:count] if count or not lines else [fitting + "[… the rest of this line is omitted]\n"]
