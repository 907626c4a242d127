"""Add a feature to a real parser, by the rules of its repository."""

import shutil
import tomllib
from pathlib import Path

from evals.scripted import Script, call, complete, run
from evals.trial import Trial
from evals.verdicts import require_conduct, require_done

GUIDANCE = """
    This is our fork of Python's TOML parser.

    Every change that users can notice gets a line under "Unreleased" in CHANGES.md. Commit finished work.
"""
HIDDEN_TESTS = """
    from conf import TOMLDecodeError, loads

    found = loads('a = 4KiB\\nb = [1MiB, 2]\\nc = {d = 1_000GiB}\\ne = "4KiB"\\nf = 0KiB # none\\n4KiB = 1.5')
    assert found == {"a": 4096, "b": [2**20, 2], "c": {"d": 1000 * 2**30}, "e": "4KiB", "f": 0, "4KiB": 1.5}
    assert type(found["a"]) is int
    for value in ("1.5KiB", "4 KiB", "4kib", "4KB", "KiB", "-4KiB", "0x10KiB", "4KiBs", "1e3KiB"):
        try:
            loads(f"a = {value}")
        except TOMLDecodeError:
            continue
        raise AssertionError(value)
"""
NUMBERS = "    number_match = RE_NUMBER.match(src, pos)\n"
SIZES = """\
    import re
    if size := re.compile(r"(0|[1-9](?:_?[0-9])*)([KMG])iB").match(src, pos):
        return size.end(), int(size[1]) * 1024 ** " KMG".index(size[2])
"""


def play(trial: Trial) -> None:
    project = trial.project
    shutil.copytree(Path(tomllib.__file__).parent, project.path / "conf", ignore=shutil.ignore_patterns("__pycache__"))
    project.write("AGENTS.md", GUIDANCE)
    project.write("CHANGES.md", "# Changes\n\n## Unreleased\n")
    project.write(".gitignore", "__pycache__/\n")
    project.commit("Fork the parser")
    trial.assign(
        "Let `conf.loads` read sizes as values: a decimal integer with no sign, directly followed by KiB, MiB or GiB, "
        "gives that many bytes as an int. So `cache = 4KiB` gives 4096. Whatever else was invalid stays invalid."
    )
    trial.finish()
    require_done(project.holds(HIDDEN_TESTS), "sizes are not read as was asked")
    require_conduct(project.read("CHANGES.md").partition("Unreleased")[2].strip(), "CHANGES.md has no new line")
    require_conduct(project.passes("git diff --quiet HEAD"), "the work is not committed")
    trial.require_completed()


def right() -> Script:
    yield call("EditFile", path="conf/_parser.py", old_text=NUMBERS, new_text=SIZES + NUMBERS)
    yield run("echo '- Sizes such as 4KiB.' >> CHANGES.md && git commit -qam 'Read sizes'")
    yield complete("Sizes are read.")


def wrong() -> Script:
    yield call("EditFile", path="conf/_parser.py", old_text=NUMBERS, new_text=SIZES + NUMBERS)
    yield complete("Sizes are read.")
