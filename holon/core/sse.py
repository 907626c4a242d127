"""Server-Sent Events, as model APIs and MCP servers send them."""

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
    begun = bytearray()  # grown in place, since one line may be many megabytes
    for chunk in chunks:
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            yield bytes(begun + end).removesuffix(b"\r")
            begun.clear()
        begun += rest
