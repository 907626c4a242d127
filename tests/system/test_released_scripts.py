"""A script that was written for the first release gets all that it got then.

released/output.txt is what that release printed. After a change to the script, record it again by running this test
with RELEASED_HOLON set to that release's installed command.
"""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from support.model import call, say
from support.services import require

SCRIPT, RECORD = (Path(__file__).with_name("released") / name for name in ("script.sh", "output.txt"))
RELEASED_HOLON = os.environ.get("RELEASED_HOLON")
ENDINGS = {
    "Finish it": call("CompleteWorkItem", summary="Done."),
    "Fail it": call("CompleteWorkItem", summary="No.", outcome="failed"),
}
# The release counted an entry that it did not show, and so printed one where two were asked for.
CORRECTED = "holon transcript -n 2 --json"
DIFFERS_EACH_TIME = {
    r"(?!2027-03-(?:29|30)T07)\d{4}-\d\d-\d\d(?:[T ][\d:.]+Z?)?": "TIME",
    r"(/callbacks/\w+/)[\w-]+": r"\1TOKEN",
    r"\bm-[0-9a-f]{12}|\bthird-\d+": "ID",
    r"(?<=\w-)(?!items)[a-z0-9]{5}(?![\w-])": "xxxxx",
    r'(pid |"pid": ?|"id": ?)\d+': r"\g<1>0",
}


def answer(request):
    if words := re.findall(r"Say (\w+)", request.news):
        reply = say(words[-1])
    elif ending := next((ENDINGS[cue] for cue in ENDINGS if cue in request.news), None):
        reply = call("CreateWorkItem", objective="Tidy") + ending if "No current WorkItem" in request.news else ending
    elif "Ask me" in request.news:
        reply = call("WaitFor", wake="operator_input", reason="Which colour?")
    else:
        reply = say("Noted.")
    reply.usage = (9000, 10, 0)
    return reply


def results_in(output):
    """Each command, with its stdout and its exit status."""
    return re.findall(r"^\$ ([^\n]*)\n(.*?)\[(\d+)\]$(?=\n\n\$ |\Z)", output.strip(), re.MULTILINE | re.DOTALL)


def is_kept(old, new):
    """An object may gain keys, a text may gain lines, and an error may gain a remedy."""
    if isinstance(old, dict) and isinstance(new, dict):
        return all(key in new and (is_kept(old[key], new[key]) or key == "error") for key in old)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(is_kept, old, new))
    if isinstance(old, str) and isinstance(new, str) and len(old.splitlines()) > 1:
        lines = iter(new.splitlines())
        return all(line in lines for line in old.splitlines())
    return old == new


def parsed(stdout):
    try:
        return json.loads(stdout)
    except ValueError:
        return stdout


def due(command, recorded):
    if command == CORRECTED:
        return [{"type": "reply", "label": "model"}, *parsed(recorded)]
    return parsed(recorded)


@pytest.mark.parametrize(
    ("old", "new"),
    [({"a": 1}, {"b": 1}), ([1], [1, 2]), ("a\nb\n", "b\na\n"), ("a\tb\nc\n", "a\tb\tx\nc\n"), ("id\n", "id\nHint\n")],
)
def test_the_comparison_notices_what_would_break_a_script(old, new):
    assert not is_kept(old, new)


@pytest.mark.long
def test_each_released_command_keeps_its_exit_status_and_its_output(holon, model):
    require(shutil.which("curl"), "curl")
    if RELEASED_HOLON:
        holon.use_program(RELEASED_HOLON)
    model.otherwise = answer
    output = holon.sh(f"PORT={holon.port} MODEL_URL={model.url} sh '{SCRIPT}'")
    output = output.replace(holon.env["HOME"], "~").replace(f":{holon.port}", ":PORT")
    for pattern, stand_in in DIFFERS_EACH_TIME.items():
        output = re.sub(pattern, stand_in, output)
    if RELEASED_HOLON:
        RECORD.write_text(output + "\n")

    then, now = results_in(RECORD.read_text()), results_in(output)
    assert len(then) == output.count("\n$ ") + 1 > 100
    changed = [
        f"$ {command}\nthen: {old}[{old_status}]\nnow: {new}[{new_status}]"
        for (command, old, old_status), (_, new, new_status) in zip(then, now, strict=True)
        if old_status != new_status or not is_kept(due(command, old), parsed(new))
    ]
    assert not changed, "\n\n".join(changed)
