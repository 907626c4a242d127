import json

import click

from holon.admin import settings
from holon.cli import context, options, output
from holon.home.layout import tilde


@click.group(cls=options.Group)
def config() -> None:
    """Read and change config.toml, or with --agent, agent.toml."""


@config.command()
@click.argument("key", default="")
def get(key: str) -> None:
    """Print a setting, such as limits.tokens_per_day, or all of them."""
    value = settings.get(context.the_owner(), key)
    output.show(value, value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False))


@config.command("set")
@click.argument("key")
@click.argument("value", type=options.text)
def set_value(key: str, value: str) -> None:
    """Change a setting, if the result is valid. Write a list or a table as TOML."""
    place = context.the_owner()
    settings.put(context.the_actor(), place, {key: settings.value_from(value)})
    output.confirm({"key": key, "value": settings.value_from(value)}, f"Set {key} in {tilde(place.config)}.")
