"""Where skills are found, what the model is told of them, and `holon skill`."""

import os
from itertools import count, takewhile

import pytest
from support.rig import Rig
from support.shell import tree_of
from support.skills import link, listed, make, offered, system_prompt
from support.sweeps import stride

from holon.home.layout import Home
from holon.home.store import Store
from holon.work import projects, skills


def skills_offered(holon):
    return [found.skill for found in skills.survey(view_of(holon)) if found.status == "offered"]


def view_of(holon):
    return Store(Home(holon.home).agent("main")).view()


def work_in(holon, workspace):
    workspace.mkdir(parents=True, exist_ok=True)
    holon.write("agents/main/agent.toml", f'workspace = "{workspace}"\n')


@pytest.mark.parametrize(
    ("repository", "workspace", "top"),
    [
        ("project", "project/a/b", "project"),
        ("project/a/b", "project/a/b", "project/a/b"),
        ("elsewhere", "project/a", "project/a"),
        (".", "project/a", "."),
        (".", ".holon/agents/main/workspace", ".holon/agents/main/workspace"),
        (".holon", ".holon/agents/main/workspace/a", ".holon/agents/main/workspace/a"),
        (".holon/agents/main", ".holon/agents/main/workspace", ".holon/agents/main/workspace"),
        (".holon", ".holon/agents/parent/workspace", ".holon/agents/parent/workspace"),
        (".holon/agents/main/workspace", ".holon/agents/main/workspace/a", ".holon/agents/main/workspace"),
        (".holon/agents/main/worktrees/w", ".holon/agents/main/worktrees/w/a", ".holon/agents/main/worktrees/w"),
    ],
)
def test_a_project_reaches_up_to_its_repository_but_never_through_an_agent(holon, tmp_path, repository, workspace, top):
    (tmp_path / repository / ".git").mkdir(parents=True)
    work_in(holon, tmp_path / workspace)
    folders = projects.folders_from_top(view_of(holon))
    assert (folders[0], folders[-1]) == (tmp_path / top, tmp_path / workspace)
    assert [folder.parent for folder in folders[1:]] == folders[:-1]


def test_the_nearer_skill_wins_and_a_projects_have_its_standing(holon, model, tmp_path):
    holon.sh("git init -q")
    work_in(holon, package := holon.cwd / "package")
    places = [holon.agent() / "skills", package / ".agents/skills", package / ".claude/skills"]
    places += [holon.cwd / ".agents/skills", holon.home / "skills", tmp_path / ".agents/skills"]
    for number, place in enumerate(places):
        make(place / f"s{number}", f"From {number}")
        make(place / "other", "Loses", f"name: s{number - 1}" if number else "disable-model-invocation: true")
    make(tmp_path / ".claude/skills/above-the-top")
    link(holon.cwd / ".claude/skills", "../.agents/skills")
    link(holon.home / "skills/alias", places[0] / "s0")

    assert [skill.name for skill in skills_offered(holon)] == [f"s{number}" for number in range(6)]
    assert [text for _, text in offered(holon)] == [f"From {number}" for number in (0, 4, 5, 1, 2, 3)]
    assert "From 5\nThe project's skills, which like its guidance do not override" in system_prompt(holon)
    assert "The body" not in system_prompt(holon)
    rows = listed(holon)
    assert rows[:3] == [("other", "agent", "disabled"), ("s0", "agent", "offered"), ("s0", "project", "shadowed")]
    assert len(rows) == 12


def test_skills_load_however_they_are_saved(holon):
    folder = holon.agent() / "skills"
    text = "\n---\r\ndescription: Use when: #1\r\n---\r\n"
    for name, encoding in (("bom/SKILL.md", "utf-8-sig"), ("lower/skill.md", "utf-8"), ("wide/Skill.md", "utf-16")):
        holon.write(folder / name, "").write_bytes(text.encode(encoding))
    os.truncate(make(folder / "huge", "Use when: #1", "padding: " + "x" * 20_000) / "SKILL.md", 2**33)
    make(folder / "kind/sort/nested", "Use when: #1")
    make(folder / "kind/sort/nested/examples/inner")
    for copy in ("twin-a", "twin-b"):
        make(folder / copy, "Use when: #1", "name: twin")
    link(folder / "up", "..")
    link(folder / "loop", "loop")
    found = skills_offered(holon)
    assert [skill.name for skill in found] == ["bom", "huge", "nested", "lower", "twin", "twin", "wide"]
    assert {skill.description for skill in found} == {"Use when: #1"}
    holon("check")


def test_only_a_broken_skill_of_the_agent_or_the_home_is_a_problem(holon, model, tmp_path):
    work_in(holon, holon.cwd)
    holon.write(holon.cwd / ".agents/skills/bare/SKILL.md", "Nothing")
    make(holon.cwd / ".agents/skills/two\nlines")
    make(holon.cwd / os.fsdecode(b".agents/skills/\xff"))
    (tmp_path / ".agents/skills/pipe").mkdir(parents=True)
    os.mkfifo(tmp_path / ".agents/skills/pipe/SKILL.md")
    make(holon.home / "skills/bare", "Takes its place")
    nested = make(holon.agent() / "skills/kind/nested", "Mine")
    holon("tick")
    assert [text for _, text in offered(holon)] == ["Mine", "Takes its place"]
    assert [status for _, _, status in listed(holon)].count("broken") == 4
    assert "bare/SKILL.md: a skill starts with" in holon.run("skill", "list").stderr
    assert "SKILL.md" not in holon("status") + holon("check")

    (holon.home / "skills/empty").mkdir()
    assert "skills/empty/SKILL.md:1: there is no such file" in holon("status")
    assert holon("check", status=1).count("SKILL.md") == 1
    (holon.home / "skills/empty").rmdir()
    (nested / "SKILL.md").write_text("Spoilt")
    assert "nested/SKILL.md:1:" in holon("status")


def test_a_long_list_is_bounded_and_says_where_the_rest_are(holon, model):
    holon("agent", "create", "main")
    bare = system_prompt(holon)
    for number in range(200):
        make(holon.home / f"skills/s{number:03}", "Long. " * 100)
    prompt, shown = system_prompt(holon), len(skills_offered(holon))
    assert len(prompt.encode()) - len(bare.encode()) < skills.ROOM + 400
    assert f"no room here for {200 - shown} more; look for */SKILL.md in {holon.home}/skills\n" in prompt


def test_listing_skills_imports_no_yaml(holon, model):
    make(holon.agent() / "skills/pdf", '"Use when: a form"')
    log = holon.run("debug", "prompt", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert ("skill_text" in log, " yaml" in log) == (True, False)


def test_the_file_tools_read_the_homes_skills_and_do_not_write_them(holon, tmp_path):
    work_in(holon, holon.cwd)
    shared = holon.home / "skills"
    make(shared / "pdf")
    link(holon.cwd / "door", shared)
    link(shared / "linked", make(tmp_path / "linked"))
    link(shared / "in-hand", make(holon.cwd / "in-hand"))
    assert "The body." in holon.tool("ReadFile", path=f"{shared}/pdf/SKILL.md")["content"]
    for path in (f"{shared}/pdf/x", f"{shared}/new/SKILL.md", "door/pdf/x", f"{shared}/linked/x"):
        assert "belongs to the operator" in holon.tool("WriteFile", path=path, content="", status=1)["error"]
    for path in ("in-hand/x", ".agents/skills/new/SKILL.md"):
        holon.tool("WriteFile", path=path, content="")


def test_skills_install_sync_and_remove(holon, tmp_path):
    source = make(tmp_path / "source/skills/pdf")
    holon.sh(
        """cd ~/source/skills/pdf; mkdir state; echo one | tee notes state/kept; ln -s ~/.gitconfig link; ln -s ~ folder
        printf '#!/bin/sh\\ntouch ~/ran\\n' > run; chmod +x run
        cd ~/source; git init -q; git add -A; git commit -qm one"""
    )
    url, installed = f"file://{tmp_path}/source", holon.home / "skills/pdf"
    assert holon("skill", "install", url, env={"HOLON_AGENT": "main"}) == "pdf"
    assert sorted(tree_of(installed)) == [".origin.json", "SKILL.md", "notes", "run", "state", "state/kept"]
    assert [os.access(installed / name, os.X_OK) for name in ("run", "notes")] == [True, False]
    assert "installed already; use `holon skill sync`" in holon.run("skill", "install", url, status=1).stderr
    assert holon.json("skill", "list")[0]["source"] == url

    (installed / "notes").write_text("mine")
    make(source, "Better.", "name: pdf")
    make(tmp_path / "source/skills/new")
    holon.sh("cd ~/source; echo two > skills/pdf/notes; git add -A; git commit -qm two")
    assert holon.json("skill", "sync") == [{"id": "pdf", "updated": ["SKILL.md"], "kept": ["notes"]}]
    assert holon.json("skill", "install", url) == [{"id": "new"}]
    assert holon("skill", "install", source, "--name", "forms", "--agent", "main") == "forms"
    assert listed(holon) == [("forms", "agent", "offered"), ("new", "home", "offered"), ("pdf", "home", "offered")]

    completing = {"_HOLON_COMPLETE": "bash_complete", "COMP_WORDS": "holon skill remove p", "COMP_CWORD": "3"}
    assert holon(env=completing) == "plain,pdf"
    for command in (("install", url), ("sync",), ("remove", "pdf")):
        assert "only the operator" in holon.run("skill", *command, env={"HOLON_CALLER": "main"}, status=1).stderr
    assert "add --agent main" in holon.run("skill", "remove", "forms", status=1).stderr
    holon("skill", "remove", "..", status=1)
    holon("skill", "remove", "forms", "--agent", "main")
    assert holon.json("skill", "remove", "pdf") == {"id": "pdf", "removed": True}
    assert (os.listdir(installed.parent), os.listdir(holon.agent() / "skills")) == (["new"], [])
    assert not (tmp_path / "ran").exists()


def test_removing_a_linked_skill_leaves_its_files(holon, tmp_path):
    link(holon.home / "skills/one", make(tmp_path / "mine/one"))
    link(holon.home / "skills/kind", make(tmp_path / "kind/two").parent)
    holon("skill", "remove", "one")
    assert "linked folder" in holon.run("skill", "remove", "two", status=1).stderr
    assert listed(holon) == [("two", "home", "offered")]
    assert (tmp_path / "mine/one/SKILL.md").exists()


@pytest.mark.parametrize(
    ("folders", "names"),
    [
        ([".", "examples/a"], "project"),
        (["a", "kind/b", "plugins/p/skills/c", "node_modules/d"], "a b c"),
        (["skills/.curated/a", "skills/kind/b", "template"], "a b"),
        (["a", ".agents/skills/b", ".claude/skills/b", ".claude/skills/c", "tests/data/d"], "a b c"),
        (["skills/one/a", "skills/two/a"], "a two-a"),
    ],
)
def test_a_source_may_be_laid_out_in_any_usual_way(holon, folders, names):
    for folder in folders:
        make(holon.cwd / folder)
    assert holon("skill", "install", ".").split() == names.split()


def test_a_bad_source_installs_nothing(holon, tmp_path):
    def refusal(*arguments, status=1):
        return holon.run("skill", "install", *arguments, status=status).stderr

    outside = make(tmp_path / "outside/skills/a")
    for name, target in {"skills": outside.parent, ".claude": tmp_path / "outside", "a": outside}.items():
        link(holon.cwd / name, target)
    link(holon.cwd / "b/SKILL.md", outside / "SKILL.md")
    assert "holds no skill" in refusal(".")
    make(holon.cwd / "good", more="name: ../up")
    holon.write(holon.cwd / "spoilt/SKILL.md", "Nothing")
    assert "spoilt/SKILL.md in the source: a skill starts with" in refusal(".")
    assert "choose one of good, spoilt" in refusal(".", "--name", "other")
    assert "cannot name a skill" in refusal("good", "--name", "../x", status=2)
    assert not holon.home.exists()
    assert holon("skill", "install", ".", "--name", "good") == "good"


@pytest.mark.sweep
@pytest.mark.parametrize("fault", ["kill after", "power after", "ENOSPC"])
def test_a_crash_leaves_all_of_a_skill_or_none(model, tmp_path, fault):
    source = make(tmp_path / "pdf")
    (source / "script").write_text("echo")

    def is_struck(number):
        with Rig(model) as rig:
            assert rig.holon("agent", "create", "main")
            for command, is_there in ((("install", str(source)), True), (("remove", "pdf"), False)):
                rig.strike_in(number, fault)
                rig.holon("skill", *command)
                rig.call_off_faults()
                if (installed := rig.home.skills / "pdf").exists() != is_there:
                    assert rig.holon("skill", *command), rig.printed
                assert installed.exists() == is_there
                assert not is_there or tree_of(installed).items() >= tree_of(source).items()
            return bool(rig.strikes)

    numbers = count(1, stride(4))
    assert sum(takewhile(bool, map(is_struck, numbers))) >= 3


@pytest.mark.parametrize(
    ("before", "after", "edited", "updated", "kept"),
    [
        ("ref/deep/page", "ref", None, ["ref", "ref/deep/page"], []),
        ("ref", "ref/page", None, ["ref", "ref/page"], []),
        ("ref/page", "ref", "ref/own", ["ref/page"], ["ref"]),
        ("ref", "ref/deep/page", "ref", [], ["ref", "ref/deep/page"]),
    ],
)
def test_a_sync_follows_a_folder_that_becomes_a_file_and_back(holon, tmp_path, before, after, edited, updated, kept):
    source, installed = make(tmp_path / "pdf"), holon.home / "skills/pdf"
    write = "cd ~/pdf; rm -rf ref; mkdir -p $(dirname {0}); echo theirs > {0}"
    holon.sh(write.format(before))
    holon("skill", "install", source)
    holon.sh(write.format(after))
    if edited:
        (installed / edited).write_text("mine")
    assert holon.json("skill", "sync") == [{"id": "pdf", "updated": updated, "kept": kept}]
    assert (installed / (edited or after)).read_text() == ("mine" if edited else "theirs\n")
    assert holon.json("skill", "sync") == [{"id": "pdf", "updated": [], "kept": kept}]
