"""Server-Sent Events, as model APIs and MCP servers send them."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator


def event_data(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The data of each whole event in a stream, however it is cut into chunks."""
    data: list[bytes] = []
    for line in _lines(chunks):
        if line.startswith(b"data:"):
            data.append(line[5:].removeprefix(b" "))
        elif not line.strip():
            if joined := b"\n".join(data).strip():
                yield joined
            data = []


def _lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """A line ends in LF, CR or both, and a chunk may end between the two."""
    begun = bytearray()  # grown in place, since one line may be many megabytes
    follows_return = False
    for chunk in filter(None, chunks):
        for piece in (chunk.removeprefix(b"\n") if follows_return else chunk).splitlines(keepends=True):
            begun += piece
            if piece.endswith((b"\n", b"\r")):
                yield bytes(begun).rstrip(b"\r\n").removeprefix(BOM_UTF8)
                begun.clear()
        follows_return = chunk.endswith(b"\r")
