"""Reading a skill's front matter, and fitting the list into a request."""

from contextlib import suppress
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from holon.core.errors import InvalidError
from holon.core.text import one_line
from holon.home import skill_text
from holon.home.skills import Skill
from holon.work import skills


def parse(text):
    return skill_text.parse(skill_text.block_in(text) or "")


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("description: Use when: a PDF: any", "Use when: a PDF: any"),
        ("description: Use when:\n  - a: b\n  - c\nname: x", "Use when: - a: b - c"),
        ("description: Fixes issue #12 in C# code", "Fixes issue #12 in C# code"),
        ("description: #1 for forms", "#1 for forms"),
        ("description: # say when\n  Forms\n# a comment\nname: x", "Forms"),
        ("description: >-\n  Fill in\n\n  forms\nlicense: MIT", "Fill in forms"),
        ("description: |2 # why\n  # Forms\n  ---\n  name: inner", "# Forms --- name: inner"),
        ("description:\n\tFill in\n\tforms", "Fill in forms"),
        ("description: Fill in\nforms, as at\nhttps://example.org", "Fill in forms, as at https://example.org"),
        ('description: "Say \\"hi\\"\\n\\u00e9 \\ud83d\\ude00" # why', 'Say "hi" é 😀'),
        ('description: "Matches \\d+ in C:\\Users"', "Matches \\d+ in C:\\Users"),
        ("description: 'It''s for\n  forms'", "It's for forms"),
        ("description: 'It's for forms'", "'It's for forms'"),
        ('description: "PDF" or "form"', '"PDF" or "form"'),
        ("description: [beta] Forms", "[beta] Forms"),
        ("description: **Always** use `it`", "**Always** use `it`"),
        ("description: > 5 pages", "> 5 pages"),
        ("description:\tForms\t", "Forms"),
        ("Description:Forms", "Forms"),
        ('"description" : Forms', "Forms"),
        ("  name: x\n  description: Forms\n  license: MIT", "Forms"),
        ('argument-hint: [a] [b]\nodd: "open\ndescription: Forms\ntools:\n- Read', "Forms"),
        ("metadata:\n  description: Inner\ndescription: Forms\ndescription: Again", "Forms"),
        ('{"name": "x",\n"description": "Forms"}', "Forms"),
        ('{\n  "description": "Forms",\n  "name": "x"\n}', "Forms"),
        ("short: &text Forms\ndescription: *text", "Forms"),
        ("description: Red \x1b[31mforms", "Red forms"),
        pytest.param("description: " + "x" * 2000, "x" * 1023 + "…", id="long"),
        pytest.param('description: "a"' + " #" * 99 + "\n b", '"a"' + " #" * 99 + " b", id="no backtracking"),
    ],
)
def test_a_description_is_read_as_it_was_meant(written, meant):
    assert parse(f"---\n{written}\n---\nBody\n---\n").description == meant


@pytest.mark.parametrize(
    "text",
    [
        "---\r\ndescription: Forms\r\n---\r\n",
        "---\rdescription: Forms\r---\r",
        "\n \n--- \ndescription: Forms\n---",
        "<!-- A licence\n-->\n---\ndescription: Forms\n...\n",
    ],
)
def test_the_front_matter_is_found(text):
    assert parse(text) == ("", "Forms", True)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# Title\n---\ndescription: Forms\n---\n",
        "---\ndescription: Forms\n",
        "---\nname: x\n---\ndescription: Forms\n---\n",
        "---\nname: x\nmetadata:\n  description: Inner\n---\n",
        *(f"---\ndescription: {nothing}\n---\n" for nothing in ("", '" "', ">", "~", "# to do")),
    ],
)
def test_a_skill_needs_a_description(text):
    with pytest.raises(InvalidError, match="a skill starts with"):
        parse(text)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("disable-model-invocation: true", False),
        ("disable-model-invocation: 'True'", False),
        ("disable_model_invocation: yes # risky", False),
        ("disable-model-invocation: false", True),
        ("user-invocable: false", True),
    ],
)
def test_a_skill_can_keep_itself_from_the_model(line, expected):
    assert parse(f"---\nname: pdf # short\ndescription: Forms\n{line}\n---\n") == ("pdf", "Forms", expected)


@given(st.text("ab é😀:#-'\"\\\n\t>|&*[{", max_size=40), st.sampled_from([None, '"', "'", "|", ">"]))
def test_what_a_yaml_library_writes_is_read_back(text, style):
    block = yaml.safe_dump({"description": f"x{text}", "name": "n"}, default_style=style, width=20)
    assert skill_text.parse(block)[:2] == ("n", one_line(f"x{text}"))


@given(st.lists(st.sampled_from(["description:", "name:", "\n", " ", "\\ud800", "\\U000fffff", *"\"'#|&*![{\0x"])))
def test_no_front_matter_raises_anything_else(pieces):
    with suppress(InvalidError):
        skill_text.parse("".join(pieces)).description.encode()


@pytest.mark.parametrize(("count", "offered", "width"), [(5, 5, 1000), (20, 20, 250), (500, 29, 250)])
def test_descriptions_are_shortened_before_skills_are_left_out(count, offered, width):
    every = [Skill(f"{number:03}", Path(f"/s/{number:03}/SKILL.md"), "x" * 1000, "home") for number in range(count)]
    disabled = skills.Found(every[0], "disabled")
    first, *rest = skills.fitted([disabled, *(skills.Found(skill, "offered") for skill in every)])
    assert first == disabled
    assert [found.status for found in rest] == ["offered"] * offered + ["unlisted"] * (count - offered)
    assert len(rest[0].skill.description) == width
