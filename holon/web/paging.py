"""Long lists, a screenful at a time. Where each stands is in the URL."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar
from urllib.parse import urlencode

from starlette.requests import Request

from holon.serving.bodies import whole_number

T = TypeVar("T")


@dataclass(frozen=True)
class Page(Generic[T]):
    request: Request
    name: str  # of the parameter that holds `start`
    rows: list[T]
    start: int
    size: int
    total: int

    @classmethod
    def of(cls, request: Request, name: str, rows: Sequence[T], size: int) -> "Page[T]":
        """If the list has shrunk from under the URL, this is its start."""
        start = asked if (asked := number_in(request, name)) < len(rows) else 0
        return cls(request, name, list(rows[start : start + size]), start, size, len(rows))

    @property
    def previous(self) -> str:
        return self._from(max(self.start - self.size, 0)) if self.start else ""

    @property
    def next(self) -> str:
        return self._from(self.start + self.size) if self.start + self.size < self.total else ""

    def _from(self, start: int) -> str:
        return f"?{urlencode({**self.request.query_params, self.name: start})}#{self.name}"


def number_in(request: Request, name: str) -> int:
    return whole_number(name, request.query_params.get(name)) or 0
