"""What a tool asks of the worker process, and what it gets back."""

from msgspec import Struct

LARGEST = 16 * 2**20  # of a body once it is decompressed, and of the text made from it


class Order(Struct, frozen=True, kw_only=True):
    url: str
    headers: dict[str, str]
    fetch_private: list[str]
    ca_file: str | None = None
    follows_redirects: bool = True
    download_seconds: float = 30  # for all look-ups, redirects, headers and the body together
    conversion_seconds: float = 20


class Document(Struct, frozen=True, kw_only=True):
    """What is not text is in `data`."""

    text: str = ""
    data: bytes = b""
    title: str = ""
    note: str = ""


class Answer(Struct, frozen=True, kw_only=True, tag=True):
    url: str  # after redirects
    status: int
    media_type: str
    retry_after: str
    document: Document


class Failure(Struct, frozen=True, tag=True):
    message: str
