"""A sandboxed agent can read the skills that it is offered, and no more."""

import shlex
import shutil

import pytest
from support.services import require
from support.skills import link, listed, make, offered


@pytest.fixture
def workspace(holon, model):
    require(shutil.which("bwrap"), "bubblewrap")
    holon.sh("git init -q; mkdir package")
    holon.write("agents/main/agent.toml", f'workspace = "{holon.cwd}/package"\npermissions.sandbox = "bubblewrap"\n')
    return holon.cwd / "package"


def those_that(holon, test, paths):
    command = f"for path in {shlex.join(map(str, paths))}; do test {test} $path && echo $path; done"
    return holon.tool("ExecCommand", cmd=command, yield_time_ms=60_000)["output"].split()


def test_every_offered_skill_can_be_read(holon, workspace, tmp_path):
    link(tmp_path / ".agents", make(tmp_path / "dotfiles/skills/user").parent.parent)
    for folder in (holon.agent() / "skills/own", holon.home / "skills/shared", holon.cwd / ".claude/skills/top"):
        make(folder)
    link(holon.agent() / "skills/linked", make(tmp_path / "src/linked"))
    link(holon.home / "skills/kind", make(tmp_path / "src/kind/nested").parent)
    near = make(workspace / ".agents/skills/near")
    beside = [
        holon.write(folder / "private", "") for folder in (tmp_path / "src/kind", tmp_path / "dotfiles", holon.cwd)
    ]

    paths = [path for path, _ in offered(holon)]
    assert len(paths) == 7
    assert those_that(holon, "-r", [*paths, *beside]) == paths
    assert those_that(holon, "-w", paths) == [f"{near}/SKILL.md"]
    assert all("The body." in holon.tool("ReadFile", path=path)["content"] for path in paths)


def test_a_link_that_is_not_the_operators_opens_nothing(holon, workspace, tmp_path):
    outside = [make(tmp_path / f"private/{number}/skill", "Private") for number in range(7)]
    link(workspace / ".agents/skills/folder", outside[0])
    link(workspace / ".agents/skills/file/SKILL.md", outside[1] / "SKILL.md")
    link(workspace / ".claude/skills", outside[2].parent)
    link(holon.cwd / ".agents/skills", outside[3].parent)
    link(holon.cwd / ".claude/skills/above", outside[4])
    for folder, target in ((holon.home / "skills/through", outside[5]), (holon.agent() / "skills", outside[6].parent)):
        link(folder, workspace / folder.name)
        link(workspace / folder.name, target)
    link(holon.home / "skills/everything", make(tmp_path, "Private"))

    assert offered(holon) == []
    assert [status for _, _, status in listed(holon)] == ["unreachable"] * 8
    assert those_that(holon, "-r", [*outside, tmp_path / ".gitconfig"]) == []

    with (holon.agent() / "agent.toml").open("a") as file:
        file.write(f'permissions.readable = ["{outside[0]}"]\n')
    assert offered(holon) == [(f"{outside[0]}/SKILL.md", "Private")]
