import pytest
from support.model import call, say

from holon.system import durable


def test_an_edit_needs_a_unique_match_and_keeps_line_endings_and_mode(holon):
    path = holon.write("agents/main/workspace/script", "")
    path.write_bytes(b"one\r\ntwo\r\ntwo\r\n")
    path.chmod(0o750)
    assert "more than once" in holon.tool("EditFile", path="script", old_text="two", new_text="2", status=1)["error"]
    assert "is not in" in holon.tool("EditFile", path="script", old_text="six", new_text="6", status=1)["error"]
    holon.tool("EditFile", path="script", old_text="one\ntwo", new_text="1\n2")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"1\r\n2\r\ntwo\r\n", 0o750)


def test_a_long_file_is_read_by_the_page(holon):
    text = "".join(f"line {number}\n" for number in range(3000))
    holon.write("agents/main/workspace/long", text)
    first = holon.tool("ReadFile", path="long")
    second = holon.tool("ReadFile", path="long", start_line=first["next_line"])
    assert first["content"] + second["content"] == text
    assert "next_line" not in second


def test_the_operators_and_the_runtimes_files_are_refused(holon):
    holon("agent", "create", "other")
    (holon.agent() / "workspace" / "link").symlink_to(holon.agent() / "inbox")
    for path in (
        "../agent.toml",
        "../hooks/on-brief",
        "link/x",
        "../state/x",
        "../work-items/x.toml",
        "../../other/inbox/x",
    ):
        assert "belongs to the operator" in holon.tool("WriteFile", path=path, content="x", status=1)["error"]
    assert "belongs to the operator" in holon.tool("ReadFile", path="~/.holon/secrets.env", status=1)["error"]
    holon.tool("WriteFile", path="../memory/note.md", content="x")


def test_an_edit_cut_off_after_its_write_is_not_made_twice(holon, model, clock, monkeypatch):
    path = holon.write("agents/main/workspace/list", "a")
    model.script(call("EditFile", path="list", old_text="a", new_text="ab"), say("Done."))
    holon("prompt", "Go")
    write = durable.replace

    def write_and_die(target, *arguments):
        write(target, *arguments)
        if target == path:
            raise SystemExit

    monkeypatch.setattr(durable, "replace", write_and_die)
    with pytest.raises(SystemExit):
        clock.wake()
    holon("tick")
    assert path.read_text() == "ab"
    assert model.requests[1].results[0]["status"] == "written"
