"""Getting a model ready for a request, and making it."""

from collections.abc import Callable
from datetime import datetime, timedelta

from msgspec.structs import replace

from holon.core.entries import Reply
from holon.core.errors import HolonError
from holon.core.models import Model
from holon.home import config, known_models
from holon.providers import client
from holon.providers.base import Prompt
from holon.providers.failures import ModelError
from holon.runtime.run import Run
from holon.system import clock

FRESH_IF_HOSTED = timedelta(days=1)
FRESH_IF_SILENT = timedelta(seconds=10)


def made_ready(run: Run, model: Model) -> Model:
    """With its key, and its limits as its server states them. This may take a while, so it comes before any lock."""
    model, now = _with_key(run, model), clock.now()
    said = known_models.statement_on(run.agent, model)
    if said and _still_holds(said, model, run, now):
        return model
    from holon.providers import listing

    with run.signals.breakable():
        facts = listing.facts_of(model)
    if said and model.is_hosted and not facts.window:
        facts = said.facts
    known_models.keep_statement(run.agent, model, known_models.Statement(now, model.base_url, facts))
    return replace(model, stated=facts)


def _still_holds(said: known_models.Statement, model: Model, run: Run, now: datetime) -> bool:
    if model.is_hosted:
        return abs(now - said.asked_at) < FRESH_IF_HOSTED
    # A local server may have been started again with another window, or may only now have loaded the model.
    return said.asked_at >= run.awake_since and (bool(said.facts.window) or now - said.asked_at < FRESH_IF_SILENT)


def ask(run: Run, model: Model, prompt: Prompt, on_text: Callable[[str], object] = lambda text: None) -> Reply:
    try:
        with run.signals.breakable():
            return client.ask(model, prompt, on_text)
    except ModelError as error:
        if error.fault != "key" or (renewed := _with_key(run, model, afresh=True)).key == model.key:
            raise
    with run.signals.breakable():
        return client.ask(renewed, prompt, on_text)


def _with_key(run: Run, model: Model, *, afresh: bool = False) -> Model:
    try:
        with run.signals.breakable():
            return config.with_key(run.agent.home, model, afresh=afresh)
    except HolonError as error:  # a keyring may be locked only for now
        raise ModelError(f"{model!r} has no key: {error}", "temporary") from None
