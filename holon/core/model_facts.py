"""What is known about a model, and the table in which Holon ships it. `make models` writes the table."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct, convert

from holon.core.provider_settings import Price

Reasoning = Literal["none", "effort", "adaptive", "budget"]

PRICE_COLUMNS = Price.__struct_fields__
# Their models run nowhere else under the same name, so a name tells the model behind any gateway.
_CLOSED_MODELS = {"claude": "anthropic", "gemini": "gemini", "grok": "xai", "gpt": "openai", "o": "openai"}
_SNAPSHOT = r"[-@](\d{8}|\d{4}-\d\d-\d\d|latest|default)$"


class Facts(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Zero and None mean that it is not known."""

    window: int = 0
    most_output: int = 0
    vision: bool | None = None
    reasoning: Reasoning | None = None
    takes_breakpoints: bool = False  # OpenAI's marks of what to cache
    price: Price | None = None
    dearer_from: int = 0  # a request of more tokens costs more, by these two factors
    dearer_input: float = 1.0
    dearer_output: float = 1.0
    like: str = ""  # the model whose price stands in for its own


def look_up(table: str, maker: str, name: str) -> Facts:
    """`maker` is the table's name for the provider, or "" for one that is not in it."""
    for candidate in _spellings(maker, name):
        if (start := table.find(f"\n{candidate}\t")) >= 0:
            return _facts_in(table, table[start + 1 : table.index("\n", start + 1)])
    return Facts()


def everything_in(table: str) -> dict[str, Facts]:
    rows = [line for line in table.splitlines() if not line.startswith("#")][1:]
    return {row.partition("\t")[0]: _facts_in(table, row) for row in rows}


def credit_in(table: str) -> str:
    return table.partition("\n")[0].removeprefix("# ")


def _spellings(maker: str, name: str) -> Iterator[str]:
    if maker:
        yield f"{maker}/{name}"
    bare = name.rpartition("/")[2]
    family = re.match(r"[a-z]*", bare)
    if maker := _CLOSED_MODELS.get(family[0] if family else "", maker):
        bare = bare.replace(".", "-") if maker == "anthropic" else bare  # as OpenRouter writes its versions
        yield from (f"{maker}/{bare}", f"{maker}/{re.sub(_SNAPSHOT, '', bare)}")


def _facts_in(table: str, row: str) -> Facts:
    columns = table.split("\n", 2)[1].split("\t")
    cells = {column: cell for column, cell in zip(columns, row.split("\t"), strict=False) if cell}
    price = {column: cells.pop(column) for column in PRICE_COLUMNS if column in cells}
    return convert({**cells, "price": price or None}, Facts, strict=False)
