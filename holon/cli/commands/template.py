import click

from holon.admin import templates
from holon.cli import context, options, output, syncing


@click.group(cls=options.Group)
def template() -> None:
    """Install the folders that agents are made from."""


@template.command("list")
@options.needless_all_option
def list_templates() -> None:
    """List templates, and where each came from."""
    columns: output.Columns[templates.TemplateInfo] = {"template": lambda row: row.id, "source": lambda row: row.source}
    output.table(templates.listing(context.the_home()), columns, "")


@template.command()
@click.argument("source")
@click.option("--name", metavar="NAME", help="What to call it; or, if the source has several, which to take.")
def install(source: str, name: str | None) -> None:
    """Copy templates from a directory or a git URL, and print their names. Nothing in them is run."""
    names = templates.install(context.the_actor(), context.the_home(), source, name)
    output.show([{"id": name} for name in names], "\n".join(names))


@template.command()
@click.argument("name", required=False, shell_complete=options.completes("template"))
def sync(name: str | None) -> None:
    """Update one template, or all, from the source. Files that you have edited are kept, and agents are untouched."""
    syncing.report(templates.sync(context.the_actor(), context.the_home(), name), "template")


@template.command()
@click.argument("name", shell_complete=options.completes("template"))
def remove(name: str) -> None:
    """Delete an installed template. Agents made from it are untouched."""
    templates.remove(context.the_actor(), context.the_home(), name)
    output.confirm({"id": name, "removed": True}, f"Removed {name}.")
