"""A small real repository whose test fails, and the edit that mends it."""

from support.model import call

TEST = "python3 -B test_sum.py"
MEND = call("EditFile", path="sum.py", old_text="a - b", new_text="a + b")


def failing_repository(holon):
    (holon.cwd / "sum.py").write_text("def add(a, b):\n    return a - b\n")
    (holon.cwd / "test_sum.py").write_text(
        'from sum import add\nassert add(1, 2) == 3, "wrong sum"\nprint("1 passed")\n'
    )
    holon.sh("git init -q; git add -A; git commit -qm first")
    work_here(holon)


def work_here(holon, settings=""):
    holon.write("agents/main/agent.toml", f'workspace = "{holon.cwd}"\n{settings}\n')


def verified(holon, item, agent="main"):
    return holon.json("work-item", "get", item, "--agent", agent)["verified"]
