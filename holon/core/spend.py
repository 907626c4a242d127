"""What a request costs, and what has been spent against the limits."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from holon.core.entries import Spent, Usage
from holon.core.models import Model
from holon.core.provider_settings import Price
from holon.core.settings import Settings

CACHE_DISCOUNT = 10  # so many tokens from a cache count as one
WARNING_SHARE = 0.8
LONG_WRITE_FACTOR = 2  # of the input price, where nothing else is known


class Gauge(NamedTuple):
    key: str  # of the limit
    used: float
    limit: float

    @property
    def is_full(self) -> bool:
        return self.used >= self.limit

    @property
    def is_high(self) -> bool:
        return self.used >= self.limit * WARNING_SHARE

    def __str__(self) -> str:
        return f"limits.{self.key} = {self.limit:,}"


def spent_by(usage: Usage | None) -> Spent:
    if usage is None:
        return Spent()
    return Spent(usage.input + usage.output, usage.cost, min(usage.cached, usage.input))


def put_price_on(usage: Usage, model: Model) -> None:
    """The operator's price comes first, since the limits may be in its currency."""
    if model.chosen_price:
        usage.cost, usage.billed = cost_of(usage, model.chosen_price), False
    elif (listed := model.listed).price and not usage.billed:
        if 0 < listed.dearer_from < usage.input:
            usage.cost = cost_of(usage, listed.price, listed.dearer_input, listed.dearer_output)
        else:
            usage.cost = cost_of(usage, listed.price)


def cost_of(usage: Usage, price: Price, input_factor: float = 1, output_factor: float = 1) -> float:
    cached_price = price.input if price.cached is None else price.cached
    write_price = price.input if price.cache_write is None else price.cache_write
    long_price = price.input * LONG_WRITE_FACTOR if price.long_cache_write is None else price.long_cache_write
    inputs = (
        max(usage.input - usage.cached - usage.cache_write, 0) * price.input
        + usage.cached * cached_price
        + (usage.cache_write - usage.long_cache_write) * write_price
        + usage.long_cache_write * long_price
    )
    return (inputs * input_factor + usage.output * price.output * output_factor) / 1e6


def gauges(settings: Settings, spent: Mapping[str, Spent]) -> Iterator[Gauge]:
    """`spent` is by scope: turn, item, day and home_day."""
    for scope, amount in spent.items():
        tokens = amount.tokens - amount.cached + amount.cached // CACHE_DISCOUNT
        for key, used in ((f"tokens_per_{scope}", tokens), (f"cost_per_{scope}", amount.cost)):
            yield Gauge(key, used, settings.amount(key))
