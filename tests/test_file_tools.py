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
        "../bin/x",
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


def test_a_persons_later_edit_is_not_overwritten(holon):
    path = holon.write("agents/main/workspace/notes", "one\n")
    holon.tool("ReadFile", path="notes")
    path.write_text("one\nperson\n")
    assert "has changed since" in holon.tool("WriteFile", path="notes", content="ONE\n", status=1)["error"]
    holon.tool("EditFile", path="notes", old_text="one", new_text="two")
    assert "has changed since" in holon.tool("WriteFile", path="./notes", content="TWO\n", status=1)["error"]
    assert holon.tool("ReadFile", path="notes")["content"] == "two\nperson\n"
    holon.tool("WriteFile", path="notes", content="three\n")
    holon.tool("EditFile", path="notes", old_text="three", new_text="four")
    holon.tool("WriteFile", path="notes", content="five\n")
    path.write_text("five\nperson\n")
    holon.tool("WriteFile", path="notes", content="six\n", status=1)
    path.unlink()
    holon.tool("WriteFile", path="notes", content="seven\n")


def test_a_page_does_not_replace_the_whole(holon):
    holon.write("agents/main/workspace/long", "line\n" * 3000)
    page = holon.tool("ReadFile", path="long")
    assert "from line 2001" in holon.tool("WriteFile", path="long", content=page["content"], status=1)["error"]
    holon.tool("ReadFile", path="long", start_line=page["next_line"])
    holon.tool("WriteFile", path="long", content="short\n")


def test_a_key_that_the_model_saw_as_asterisks_survives(holon, model):
    holon.write("secrets.env", "OPENAI_API_KEY=made-up-for-this-test\n")
    (env := holon.cwd / ".env").write_text("KEY=made-up-for-this-test\nPORT=1\n")
    model.script(call("ReadFile", path=".env"), call("WriteFile", path=".env", content="KEY=***\nPORT=2\n"))
    model.script(lambda request: call("WriteFile", path=".env", content=request.latest("content").replace("1", "2")))
    model.script(say("Done."))
    holon("run", "Change the port")
    assert "holds a secret" in model.requests[2].news
    assert env.read_text() == "KEY=made-up-for-this-test\nPORT=2\n"
    assert "made-up" not in holon("diff") + str(holon.journal())


@pytest.mark.parametrize(
    ("tool", "arguments"), [("WriteFile", {"content": "new\n"}), ("EditFile", {"old_text": "older", "new_text": "new"})]
)
def test_links_stay_links(holon, tool, arguments):
    file = holon.write("agents/main/workspace/file", "older\n")
    file.chmod(0o640)
    (hard := file.with_name("hard")).hardlink_to(file)
    (soft := file.with_name("soft")).symlink_to("file")
    holon.tool(tool, path="soft", **arguments)
    assert (hard.read_text(), soft.is_symlink(), file.stat().st_mode & 0o777) == ("new\n", True, 0o640)
    assert sorted(path.name for path in file.parent.iterdir()) == ["file", "hard", "soft"]


def test_a_write_in_place_that_was_cut_off_is_finished(holon, model, clock, monkeypatch):
    path = holon.write("agents/main/workspace/list", "a, and a long tail")
    path.with_name("hard").hardlink_to(path)
    model.script(call("EditFile", path="list", old_text="a, and", new_text="b"), say("Done."))
    holon("prompt", "Go")
    replace = durable.replace

    def die_half_way(target, *arguments):
        replace(target, *arguments)
        if target.name.endswith(".holon-copy"):
            path.write_text("b a l")
            raise SystemExit

    monkeypatch.setattr(durable, "replace", die_half_way)
    with pytest.raises(SystemExit):
        clock.wake()
    holon("tick")
    assert {file.read_text() for file in path.parent.iterdir()} == {"b a long tail"}


def test_a_glance_neither_blocks_a_write_nor_excuses_one_over_a_later_edit(holon):
    path = holon.write("agents/main/workspace/file", "one\ntwo\n")
    holon.tool("ReadFile", path="file", max_lines=1)
    holon.tool("WriteFile", path="file", content="1\n2\n")
    path.write_text("1\n2\nperson\n")
    holon.tool("ReadFile", path="file", max_lines=1)
    assert "from line 2" in holon.tool("WriteFile", path="file", content="I\nII\n", status=1)["error"]
    holon.write("agents/main/workspace/wide", ("x" * 99 + "\n") * 900)
    holon.tool("ReadFile", path="wide", max_lines=1000)
    assert "from line 241" in holon.tool("WriteFile", path="wide", content="", status=1)["error"]


def test_a_file_reaches_the_model_as_it_is_after_a_line_of_json(holon, model, api):
    (holon.cwd / "a.py").write_text(text := "print(\"a\\tb\", 'é')\n\tpass\n")
    model.script(
        call("ReadFile", path="a.py") + call("EditFile", path="a.py", old_text="pass  ", new_text=""), say(".")
    )
    holon("run", "Go")
    read, missed = model.requests[1].tool_messages
    assert read == f'{{"path":"{holon.cwd}/a.py","total_lines":2}}\n{text}'
    assert missed.endswith('from line 2. Copy from this:"}\n\tpass')


def test_several_edits_are_made_in_order_and_all_or_none(holon):
    path = holon.write("agents/main/workspace/a", "one two two\n")
    edits = [{"old_text": "one", "new_text": "three"}, {"old_text": "two", "new_text": "2"}]
    assert "edit 2 of 2 failed" in holon.tool("EditFile", path="a", edits=edits, status=1)["error"]
    assert path.read_text() == "one two two\n"
    edits[1]["replace_all"] = True
    holon.tool("EditFile", path="a", edits=[*edits, {"old_text": "three 2", "new_text": "5"}])
    assert path.read_text() == "5 2\n"
    assert "new_text is missing" in holon.tool("EditFile", path="a", old_text="5", status=1)["error"]


def test_a_folder_is_listed_and_a_misspelt_name_is_pointed_out(holon):
    for name in ("src/main.py", "README.md", ".env", "odd\nname"):
        holon.write(f"agents/main/workspace/{name}", "")
    assert holon.tool("ReadFile", path=".")["content"] == ".env\nREADME.md\nodd\\nname\nsrc/\n"
    assert "did you mean 'main.py'?" in holon.tool("ReadFile", path="src/mian.py", status=1)["error"]
    assert "belongs to the operator" in holon.tool("ReadFile", path="../state", status=1)["error"]


@pytest.mark.parametrize("large", ["a", "f", "abcdef"])
def test_parallel_reads_share_their_room_by_need_and_lose_no_line(holon, model, large):
    holon.use_model(model, provider="context_tokens = 32000")
    lines = [f'"ü\t{number}"\n' for number in range(1900)]
    for name in "abcdef":
        (holon.cwd / name).write_text("".join(lines if name in large else lines[:1]))
    model.script(sum((call("ReadFile", path=name) for name in "bcdef"), call("ReadFile", path="a")), say("Read."))
    holon("run", "Go")
    pages = [result for result in model.requests[1].results if "next_line" in result]
    assert [page["content"] for page in pages] == ["".join(lines[: page["next_line"] - 1]) for page in pages]
    assert len(pages) == len(large) and max(page["next_line"] for page in pages) > 600
    assert not holon.journal("compacted")


def test_a_models_blank_erases_no_plan_but_a_scripts_does(holon, model):
    model.script(
        call("CreateWorkItem", objective="Job", plan="Dig."),
        call("UpdateWorkItem", plan="", todo_list=["Dig"]) + call("WaitFor", wake="operator_input", reason="Where?"),
    )
    holon("run", "Go", status=3)
    [item] = holon.json("work-item", "list")
    assert holon.item(item["id"])["plan"] == "Dig."
    holon.tool("UpdateWorkItem", work_item_id=item["id"], plan="")
    assert not holon.item(item["id"]).get("plan")
