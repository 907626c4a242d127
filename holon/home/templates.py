"""Templates: folders that a new agent is copied from."""

from pathlib import Path

from holon.core.errors import not_found
from holon.core.names import check_name
from holon.home.layout import Home, bundled, scan

DEFAULT_TEMPLATE = "default"


def available(home: Home) -> dict[str, Path]:
    """By name. One in the home hides a built-in one."""
    folders = (bundled("templates"), home.templates)
    found = {entry.name: Path(entry.path) for folder in folders for entry in scan(folder) if entry.is_dir()}
    return dict(sorted(found.items()))


def find(home: Home, name: str) -> Path:
    templates = available(home)
    if check_name("a template", name) not in templates:
        raise not_found("template", name, templates, "use one of " + ", ".join(templates))
    return templates[name]
