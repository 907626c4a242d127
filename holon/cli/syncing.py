"""What `template sync` and `skill sync` print."""

from holon.admin.sources import Synced
from holon.cli import output


def report(results: list[Synced], noun: str) -> None:
    lines = []
    for result in results:
        changes = [f"updated {file}" for file in result.updated]
        changes += [f"kept your {file}, though the source has changed it too" for file in result.kept]
        lines += [f"{result.id}: {change}" for change in changes or ["up to date"]]
    output.confirm(results, "\n".join(lines) or f"No {noun} has been installed from a source.")
