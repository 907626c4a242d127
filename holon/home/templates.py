"""Templates: folders that a new agent is copied from."""

import os
from collections.abc import Iterator
from pathlib import Path

from holon.core.errors import not_found
from holon.core.names import check_name
from holon.home.layout import ORIGIN, Home, bundled, scan
from holon.system import durable

DEFAULT_TEMPLATE = "default"
_NEVER_COPIED = (".git", "state", "inbox", "briefs", "workspace", "worktrees", "__pycache__")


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


def files_of(template: Path) -> Iterator[Path]:
    """Relative to it. A symlink could bring in any file of this machine, so only our own are followed."""
    return plain_files(template, _NEVER_COPIED, with_links=template.parent == bundled("templates"))


def plain_files(top: Path, skipped: tuple[str, ...] = (), *, with_links: bool = False) -> Iterator[Path]:
    """What may be copied from a folder, relative to it. `skipped` names folders at its top."""
    for folder, subfolders, names in os.walk(top):
        if folder == str(top):
            subfolders[:] = [name for name in subfolders if name not in skipped]
        for path in (Path(folder, name) for name in sorted(names) if name not in (ORIGIN, "secrets.env", ".git")):
            if path.is_file() and (with_links or not path.is_symlink()):
                yield path.relative_to(top)


def copy(source: Path, target: Path) -> None:
    durable.write(target, source.read_bytes(), 0o755 if os.access(source, os.X_OK) else 0o644)
