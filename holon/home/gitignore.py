"""What git must not track in a home: secrets, and whatever the runtime owns."""

from pathlib import Path

from holon.system import durable

UNTRACKED_IN_AGENT = ("inbox/", "state/", "workspace/", "worktrees/")
_UNTRACKED_ANYWHERE = ("secrets.env", ".*.holon-new", ".*.sw?", "*~")
HOME_RULES = ("/run/", "/agents/.*", *(f"/agents/*/{name}" for name in UNTRACKED_IN_AGENT), *_UNTRACKED_ANYWHERE)
AGENT_RULES = (*(f"/{name}" for name in UNTRACKED_IN_AGENT), *_UNTRACKED_ANYWHERE)


def complete(folder: Path, rules: tuple[str, ...]) -> None:
    """Add the rules that the folder's .gitignore lacks."""
    path = folder / ".gitignore"
    present = path.read_bytes() if path.exists() else b""
    if missing := [rule for rule in rules if rule.encode() not in present.splitlines()]:
        if present and not present.endswith(b"\n"):
            present += b"\n"
        durable.write(path, present + "".join(f"{rule}\n" for rule in missing).encode())
