import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from holon.core.arguments import understood
from holon.core.errors import InvalidError
from holon.core.records import to_values
from holon.tools.leniency import for_model, for_script
from holon.tools.registry import TOOLS

DIG = [{"text": "Dig", "state": "completed"}]


@pytest.mark.parametrize("read", [for_model, for_script])
@pytest.mark.parametrize(
    ("tool", "sent", "meant"),
    [
        ("ExecCommand", {"cmd": "ls", "timeout_ms": 0}, {"cmd": "ls"}),
        ("ExecCommand", {"cmd": "ls", "timeout_ms": "None", "yield_time_ms": 0}, {"cmd": "ls", "yield_time_ms": 0}),
        ("ExecCommand", {"command": "ls", "timeoutMs": "2s", "description": "Look"}, {"cmd": "ls", "timeout_ms": 2000}),
        ("ExecCommand", {"cmd": ["echo", "a b"], "accepts_input": 1}, {"cmd": "echo 'a b'", "accepts_input": True}),
        ("ExecCommand", {"arguments": {"cmd": "ls", "timeout_ms": 1500.4}}, {"cmd": "ls", "timeout_ms": 1500}),
        ("ExecCommand", {"cmd": "null", "env": {}}, {"cmd": "null"}),
        ("CreateTimer", {"summary": "S", "cron": "0 9 * * *", "duration_ms": 0}, {"summary": "S", "cron": "0 9 * * *"}),
        ("CreateCallback", {"summary": "S", "signature": "", "expires_after_ms": "0"}, {"summary": "S"}),
        ("TaskStop", {"id": "t"}, {"task_id": "t"}),
        ("WriteFile", {"file_path": "a", "content": ""}, {"path": "a", "content": ""}),
        (
            "EditFile",
            {"Path": "a", "old_string": "x", "new-text": ""},
            {"path": "a", "old_text": "x", "new_text": ""},
        ),
        (
            "EditFile",
            {"path": "a", "edits": '[{"oldText": "x", "newText": ""}]'},
            {"path": "a", "edits": [{"old_text": "x", "new_text": ""}]},
        ),
        ("UpdateWorkItem", {"todos": [{"content": "Dig", "status": "done"}]}, {"todo_list": DIG}),
        ("UpdateWorkItem", {"plan": ["Dig", "Plant"]}, {"plan": "Dig\nPlant"}),
        ("UpdateWorkItem", {"blocked_by": "", "depends_on": []}, {"blocked_by": "", "depends_on": []}),
    ],
)
def test_a_plain_meaning_is_understood(read, tool, sent, meant):
    assert to_values(read(TOOLS[tool], sent)) == meant


@pytest.mark.parametrize("read", [for_model, for_script])
@pytest.mark.parametrize(
    ("tool", "sent", "complaint"),
    [
        ("ExecCommand", {"cmd": "ls", "timeout": 30}, "did you mean 'timeout_ms'"),
        ("ExecCommand", {"cmd": "ls", "command": "rm x"}, "unknown key 'command'"),
        ("ExecCommand", {"cmd": "rm x", "dry_run": True}, "unknown key 'dry_run'"),
        ("ExecCommand", {"cmd": ["cd x", "make"]}, "not a list"),
        ("ExecCommand", {"cmd": ["make", "&&", "ls"]}, "not a list"),
        ("ReadFile", {"path": "a", "start_line": 1.5}, "not a whole number"),
        ("CompleteWorkItem", {"summary": "S", "outcome": "partly"}, "use one of completed, failed"),
        ("WriteFile", {"path": "a", "content": None}, "content is missing"),
    ],
)
def test_what_is_not_plain_is_refused(read, tool, sent, complaint):
    with pytest.raises(InvalidError, match=complaint):
        read(TOOLS[tool], sent)


@pytest.mark.parametrize(
    ("tool", "sent", "from_a_model"),
    [
        ("UpdateWorkItem", {"plan": ""}, {}),
        ("UpdateWorkItem", {"plan": "", "blocked_by": "", "priority": 0, "todo_list": DIG}, {"todo_list": DIG}),
        ("UpdateWorkItem", {"plan": "P", "done_when": "", "todo_list": []}, {"plan": "P"}),
        ("ReadFile", {"path": "a", "max_lines": 0}, {"path": "a"}),
    ],
)
def test_a_models_fillers_are_dropped_and_a_scripts_blanks_are_meant(tool, sent, from_a_model):
    assert to_values(for_model(TOOLS[tool], sent)) == from_a_model
    assert to_values(for_script(TOOLS[tool], sent)) == sent


def test_a_list_in_a_string_stays_one_step_for_a_script():
    sent = {"todo_list": '["Dig", "Plant"]'}
    assert [len(read(TOOLS["UpdateWorkItem"], sent).todo_list) for read in (for_model, for_script)] == [2, 1]


SERVERS_SCHEMA = {
    "type": "object",
    "$defs": {"Box": {"type": "object", "properties": {"width": {"type": "number"}}}},
    "required": ["name"],
    "properties": {
        "name": {"type": "string"},
        "count": {"anyOf": [{"type": "integer"}, {"type": "null"}]},
        "dryRun": {"type": "boolean"},
        "order": {"type": "string", "enum": ["ASC", "DESC"]},
        "labels": {"type": "array", "items": {"type": "string"}},
        "box": {"$ref": "#/$defs/Box"},
        "either": {"type": ["string", "integer"]},
        "anything": {},
    },
}


@pytest.mark.parametrize(
    ("sent", "meant"),
    [
        ({"name": 7, "count": "3", "dry_run": "false"}, {"name": "7", "count": 3, "dryRun": False}),
        ({"order": "desc", "labels": "bug"}, {"order": "DESC", "labels": ["bug"]}),
        ({"labels": '["a", 1]', "box": '{"width": "1.5"}'}, {"labels": ["a", "1"], "box": {"width": 1.5}}),
        ({"name": "", "order": "", "count": "", "dryRun": None}, {"name": ""}),
    ],
)
def test_a_servers_schema_is_followed(sent, meant):
    assert understood(sent, SERVERS_SCHEMA) == meant


def test_what_fits_or_is_unclear_goes_to_the_server_as_it_is():
    for sent in ({"count": 0, "either": "3", "anything": "[1]", "labels": []}, {"count": None, "box": "NaN", "x": ""}):
        assert understood(sent, SERVERS_SCHEMA) == sent


WORDS = st.sampled_from(["type", "string", "object", "array", "integer", "properties", "items", "enum", "anyOf", "a"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS | st.sampled_from(["#", "required", "$ref", "[1]"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS | st.just("$ref") | st.just("required"), inner),
    max_leaves=12,
)


@given(JSON, JSON)
@example({"a": 1}, {"type": "object", "required": True})
@example("a", {"anyOf": 5})
def test_no_schema_however_odd_raises(value, schema):
    assert understood({"a": value}, {"properties": {"a": schema}}).keys() <= {"a"}
