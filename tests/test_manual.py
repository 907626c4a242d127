"""The manual says what the product does."""

import re
import runpy
import shutil
from pathlib import Path

import pytest
import yaml

from holon.core.models import DEFAULT_MODELS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def example(page, beginning):
    """The code block of a page that starts with these words."""
    blocks = re.findall(r"^```\w*\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.MULTILINE | re.DOTALL)
    return next(block for block in blocks if block.startswith(beginning))


def test_the_reference_is_current():
    for path, text in runpy.run_path(ROOT / "docs" / "reference.py")["pages"]().items():
        assert path.read_text() == text, "run `make reference`"


def test_links_and_named_tests_exist():
    tests = "".join(path.read_text() for path in (ROOT / "tests").glob("test_*.py"))
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
        for name in re.findall(r"`(test_\w+)`", page.read_text()):
            assert f"def {name}(" in tests


def test_the_default_models_are_listed():
    assert all(f"`{name}` |" in (ROOT / "docs" / "models.md").read_text() for name in DEFAULT_MODELS.values())


def test_the_example_files_are_valid(holon):
    holon.write("agents/main/work-items/example.toml", example("work.md", "objective"))
    holon.write("agents/main/timers/example.toml", example("timers.md", "summary"))
    holon.write("config.toml", example("models.md", "model"))
    status = holon.json("agent", "status")
    assert (status["problems"], len(status["waiting_on_you"]), len(status["timers"])) == ([], 1, 1)


def test_the_example_script_runs(holon):
    holon.use_script(example("scripts.md", "#!/bin/sh"))
    holon.write("agents/main/workspace/Makefile", "test:\n\t@sleep 1; echo $$((6 * 7)) passed\n")
    assert "42 passed" in holon("work-item", "wait", holon("work-item", "create", "Test it"))


@pytest.mark.skipif(not shutil.which("curl", path="/usr/bin:/bin"), reason="needs curl")
def test_the_callback_recipes_run(holon):
    holon.start_daemon()
    holon("agent", "stop")
    step = yaml.safe_load(example("callbacks.md", "- name: Tell"))[0]["run"]
    (holon.cwd / "post-commit").write_text(example("callbacks.md", "#!/bin/sh"))
    holon.sh(
        example("callbacks.md", "url=")
        + f"URL=$url STATUS=success; {step}\n"
        + 'git init -q; git config holon.callback "$url"; install post-commit .git/hooks\n'
        + 'git commit -q --allow-empty -m "First light"\n'
        + example("callbacks.md", "curl -fsS --unix")
        .replace("7878", str(holon.port))
        .replace("~/.holon/run/", "")
        .replace("curl", "cd ~/.holon/run; curl")
    )
    for text, expected in zip(
        holon.messages("callback"), ["Build 42 passed", "status: success", "First light"], strict=True
    ):
        assert expected in text
    assert holon.messages("operator") == ["How is it going?"]
