"""The model under evaluation, as Holon's settings."""

import os
import tempfile
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

from evals import EvalError, budget, key_variable
from evals.home import Home

TOKENS_PER_JOB = 1_000_000  # so that one job that goes round in circles leaves money for the others


@dataclass(frozen=True)
class Subject:
    model: str
    base_url: str | None
    api: str | None
    price: dict[str, float] | None
    patience: timedelta  # with one job, and so with one reply

    @property
    def provider(self) -> str:
        return self.model.partition("/")[0]

    def secrets(self) -> dict[str, str]:
        """The provider's own key, and no other."""
        name = key_variable(self.provider)
        return {name: os.environ[name]} if os.environ.get(name) else {}

    def config(self, daily_limit: float) -> dict[str, Any]:
        provider = {"base_url": self.base_url, "api": self.api, "api_key_env": next(iter(self.secrets()), None)}
        sizes = {"context_tokens": budget.CONTEXT_TOKENS, "max_output_tokens": budget.OUTPUT_TOKENS}
        return {
            "model": self.model,
            "providers": {self.provider: {key: value for key, value in provider.items() if value}},
            "models": {self.model: sizes | {"stall_timeout": f"{self.patience.total_seconds():.0f}s"}},
            "prices": {self.model: self.price} if self.price else {},
            # With no children, only one request is ever under way.
            "limits": {"cost_per_home_day": daily_limit, "tokens_per_home_day": TOKENS_PER_JOB, "max_children": 0},
        }

    def dearest_request(self) -> float:
        with tempfile.TemporaryDirectory(prefix="holon-") as root:
            home = Home(Path(root), self.secrets())
            home.write_settings("config.toml", self.config(daily_limit=1))
            listed = [row for row in home.json("model", "list", self.model) if row["in_use"]]
        if not listed:
            raise EvalError(f"{self.provider!r} is not a built-in provider; give its address with --base-url")
        if not listed[0]["price"]:
            remedy = "give it with --price INPUT,OUTPUT, or --price 0,0 if it is free"
            raise EvalError(f"{self.model} has no known price, so no cap could hold; {remedy}")
        return budget.dearest_request(listed[0]["price"])
