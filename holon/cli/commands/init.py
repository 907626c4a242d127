import os
import sys

import click

from holon.admin import repository, settings
from holon.cli import context, output
from holon.cli.options import Command, read_stdin
from holon.core.errors import HolonError, InvalidError
from holon.core.model_choice import BUILT_IN, DEFAULT_MODELS
from holon.home import config, schemas, skeleton
from holon.home.layout import DEFAULT_AGENT, Home, tilde
from holon.views import doctor
from holon.views.holds import engine_trouble

OTHER = "other"


@click.command(cls=Command)
@click.option("--model", metavar="PROVIDER/MODEL", help="A built-in provider's name alone takes its default model.")
@click.option("--base-url", metavar="URL", help="For a server of your own.")
@click.option("--key-stdin", is_flag=True, help="Read the provider's key from stdin, and keep it in secrets.env.")
@click.option("--git", "with_git", is_flag=True, help="Make it a git repository; with --agent, that agent alone.")
def init(model: str | None, base_url: str | None, key_stdin: bool, with_git: bool) -> None:
    """Create the home, and set up a model.

    On a terminal it asks for what is missing. It can be repeated, and changes only what you ask it to.
    """
    home = context.the_home()
    place = context.the_agent() if with_git and context.named_agent() else home
    is_interactive = sys.stdin.isatty() and not key_stdin
    if not model and (base_url or key_stdin):
        raise InvalidError("--base-url and --key-stdin are for a model; add --model PROVIDER/MODEL")
    if not model and is_interactive and not with_git and engine_trouble(home.agent(DEFAULT_AGENT)):
        model, base_url = _ask_for_model()
    if model:
        _set_up_model(home, model, base_url, read_stdin().strip() if key_stdin else None, is_interactive)
    skeleton.set_up_home(home)
    schemas.write(home)
    if with_git:
        repository.create(place)
    what = "a git repository, which leaves out secrets and run state" if with_git else "set up"
    output.confirm({"path": str(place.path), "git": with_git}, f"{tilde(place.path)} is {what}.")
    _say_what_next(home, should_probe=bool(model))


def _ask_for_model() -> tuple[str, str | None]:
    found = next((name for name, known in BUILT_IN.items() if os.environ.get(known.api_key_env or "")), "anthropic")
    provider = click.prompt("Provider", type=click.Choice([*BUILT_IN, OTHER]), default=found, err=True)
    base_url = click.prompt("Its URL, such as http://127.0.0.1:8080/v1", err=True) if provider == OTHER else None
    name = click.prompt("Model", default=DEFAULT_MODELS.get(provider), err=True)
    return f"{'local' if provider == OTHER else provider}/{name}", base_url


def _set_up_model(home: Home, model: str, base_url: str | None, key: str | None, is_interactive: bool) -> None:
    choice = settings.ModelChoice(home, model, base_url)
    if is_interactive and (choice.key_variable or base_url) and choice.key_variable not in config.read_secrets(home):
        key = _ask_for_key(choice.key_variable)
    if key is not None:
        output.note(f"The key is in {tilde(choice.store_key(context.the_actor(), key))}.")
    settings.put(context.the_actor(), home, choice.values)


def _ask_for_key(variable: str | None) -> str | None:
    exported = os.environ.get(variable or "")
    question = f"Key (not shown; Enter {f'takes ${variable}' if exported else 'for none'})"
    typed: str = click.prompt(question, hide_input=True, default="", show_default=False, err=True)
    return typed.strip() or exported or None


def _say_what_next(home: Home, *, should_probe: bool) -> None:
    if trouble := engine_trouble(home.agent(DEFAULT_AGENT)):
        output.note(f"As yet {trouble}")
        return
    if should_probe:
        from holon.providers import probe

        for finding in doctor.model_findings(home, probe.examine):
            if finding.level == "problem":
                raise HolonError(finding.text)
    output.note('Try: holon run "What is in this directory?"')
