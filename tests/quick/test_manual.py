"""The manual agrees with the code and with itself."""

import re
from pathlib import Path

import reference

from holon.core.model_choice import DEFAULT_MODELS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_reference_is_current():
    for path, text in reference.pages().items():
        assert path.read_text() == text, "run `make reference`"


def test_links_and_named_tests_exist():
    tests = "".join(path.read_text() for path in (ROOT / "tests").rglob("test_*.py"))
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
        for name in re.findall(r"`(test_\w+)`", page.read_text()):
            assert f"def {name}(" in tests


def test_the_default_models_are_listed():
    assert all(f"`{name}` |" in (ROOT / "docs" / "models.md").read_text() for name in DEFAULT_MODELS.values())


def test_links_lead_to_headings_that_exist():
    def anchors_of(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}

    broken = [
        f"{page.name}: {target}#{anchor}"
        for page in PAGES
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#([^)]+)\)", page.read_text())
        if anchor not in anchors_of(page.parent / target if target else page)
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    contents = (ROOT / "README.md").read_text().partition("## Manual")[2]
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in contents] == []
