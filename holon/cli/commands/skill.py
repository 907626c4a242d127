import click

from holon.admin import skills
from holon.cli import context, options, output, syncing
from holon.cli.listing import Listing
from holon.home.layout import tilde
from holon.views.skills import SkillInfo, all_skills


@click.group(cls=options.Group)
def skill() -> None:
    """Install skills, and see which an agent is offered."""


@skill.command("list")
@options.all_option
def list_skills() -> None:
    """List the skills that the agent can find, the nearest first, and say why any is not offered to it."""
    columns: output.Columns[SkillInfo] = {
        "skill": lambda row: row.id,
        "scope": lambda row: row.scope,
        "status": lambda row: row.status,
        "description": lambda row: row.description,
    }
    listing = Listing("skills", lambda store: all_skills(store.view()))
    listing.print(columns, "No skills. `holon skill install SOURCE` copies some from a directory or a git URL.")
    for store, rows in listing.found:
        for row in rows:
            if row.reason and row.status != "unlisted":
                listing.remark(store, f"{tilde(row.path)}: {row.reason}")
        if unlisted := [row for row in rows if row.status == "unlisted"]:
            listing.remark(store, f"{len(unlisted)} unlisted: {unlisted[0].reason}")


@skill.command()
@click.argument("source")
@click.option("--name", metavar="NAME", help="What to call it; or, if the source has several, which to take.")
def install(source: str, name: str | None) -> None:
    """Copy skills from a directory or a git URL, and print their names. Nothing in them is run.

    They go into the home, for all agents, or with --agent into that agent.
    """
    names = skills.install(context.the_actor(), context.the_owner(), source, name)
    output.show([{"id": name} for name in names], "\n".join(names))


@skill.command()
@click.argument("name", required=False, shell_complete=options.completes("skill"))
def sync(name: str | None) -> None:
    """Update one skill, or all, from the source. Files that you have edited are kept.

    It works on the home's skills, or with --agent on that agent's.
    """
    syncing.report(skills.sync(context.the_actor(), context.the_owner(), name), "skill")


@skill.command()
@click.argument("name", shell_complete=options.completes("skill"))
def remove(name: str) -> None:
    """Delete a skill from the home, or with --agent from that agent."""
    skills.remove(context.the_actor(), context.the_owner(), name)
    output.confirm({"id": name, "removed": True}, f"Removed {name}.")
