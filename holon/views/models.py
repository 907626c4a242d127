"""What is known about each model, and which of those in use have no price."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import asdict

from holon.core import model_facts
from holon.core.errors import HolonError
from holon.core.models import Model
from holon.core.settings import Settings
from holon.home import config, known_models
from holon.home.layout import DEFAULT_AGENT, Agent, Home
from holon.home.store import Store, View
from holon.views.base import Info


class ModelInfo(Info, kw_only=True):
    id: str
    in_use: bool = False
    window: int | None = None
    max_output_tokens: int | None = None
    vision: bool | None = None
    reasoning: str | None = None
    price: dict[str, float | None] | None = None  # for a million tokens
    price_from: str | None = None


def listing(home: Home) -> list[ModelInfo]:
    """Those in use, then those that the settings name, then the rest of the table."""
    agents = home.all_agents() or [home.agent(DEFAULT_AGENT)]
    views = []
    for agent in agents:
        with suppress(HolonError, OSError):  # `holon status` shows it as broken
            views.append(Store(agent).view())
    rows: dict[str, ModelInfo] = {}
    for view in views:
        for model in in_use(view):
            rows.setdefault(repr(model), _row(model, view, is_in_use=True))
    settings = Settings(home=config.read_home_config(home))
    for name in [*settings.home.models, *settings.home.prices]:
        with suppress(HolonError):  # its provider is not set up
            rows.setdefault(name, _row(config.describe_model(agents[0], settings, name), views[0] if views else None))
    for name, facts in model_facts.everything_in(known_models.table()).items():
        provider, _, bare = name.partition("/")
        rows.setdefault(name, _row(Model(provider=provider, name=bare, api="openai-chat", base_url="", listed=facts)))
    return list(rows.values())


def within_reach(agent: Agent) -> list[ModelInfo]:
    """Those of the listing whose provider has what it needs. Ollama needs nothing, but may well not be there."""
    settings, rows = config.read_settings(agent), listing(agent.home)
    samples = {row.id.partition("/")[0]: row.id for row in rows if row.in_use or not row.id.startswith("ollama/")}
    usable = set()
    for provider, name in samples.items():
        with suppress(HolonError):
            config.read_model(agent, settings, name)
            usable.add(provider)
    return [row for row in rows if row.id.partition("/")[0] in usable]


def credit() -> str:
    return model_facts.credit_in(known_models.table())


def in_use(view: View) -> Iterator[Model]:
    """By the agent and its timers, whether or not their keys are set."""
    own = [] if view.settings.agent.command else ["", *view.settings.fallback]
    of_timers = [timer.model for timer in view.timers.records.values() if timer.model and timer.is_open]
    for name in dict.fromkeys([*own, *of_timers]):
        with suppress(HolonError):  # which is reported as a problem
            yield config.describe_model(view.agent, view.settings, name)


def without_price(view: View) -> list[str]:
    """A warning for each."""
    return [
        f'{model!r} has no known price, so only the token limits hold for it; add [prices."{model!r}"] to config.toml'
        for model in in_use(view)
        if model.is_hosted and not (model.price or _bills(model, view))
    ]


def _bills(model: Model, view: View | None) -> bool:
    """Whether its server says what each request has cost."""
    return model.vendor == "openrouter" or (view is not None and repr(model) in view.ledger.models.that_bill)


def _row(model: Model, view: View | None = None, *, is_in_use: bool = False) -> ModelInfo:
    knows_sight = any(said.vision is not None for said in (model.chosen, model.stated, model.listed))
    return ModelInfo(
        id=repr(model),
        in_use=is_in_use,
        window=(model.context_tokens if model.chosen.context_tokens else model.window) or None,
        max_output_tokens=model.max_output_tokens or model.most_output or None,
        vision=model.vision if knows_sight else None,
        reasoning=model.reasoning,
        price=asdict(model.price) if model.price else None,
        price_from=_price_source(model, view),
    )


def _price_source(model: Model, view: View | None) -> str | None:
    if model.chosen_price:
        return "config.toml"
    if _bills(model, view):
        return "the server's bill"
    if model.listed.like:
        return f"as {model.listed.like.partition('/')[2]}"
    return "table" if model.price else None
