from functools import cache
from pathlib import Path


@cache
def wording(name: str) -> str:
    """One of the Markdown files in prompts/."""
    return (Path(__file__).with_name("prompts") / f"{name}.md").read_text(encoding="utf-8")
