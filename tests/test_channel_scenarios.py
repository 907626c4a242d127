"""One behaviour over every channel. Here it is the stand-ins; system/test_channels.py runs the real servers."""

from contextlib import closing

import pytest
from support.channels.slack import SlackService
from support.channels.telegram import TelegramService
from support.channels.wiring import awaited, connect, with_text
from support.model import call, say
from support.pictures import picture
from support.shell import until
from test_drivers import INSTALL, asleep

STAND_INS = {"telegram": TelegramService, "slack": SlackService}


@pytest.fixture(params=STAND_INS)
def service(request, holon, tmp_path):
    with closing(STAND_INS[request.param](tmp_path)) as service:
        yield service
        holon.close()


@pytest.fixture
def driver():
    return "daemon"


def after_ticks(holon, condition):
    """A real server may take a moment to have a message."""
    return until(lambda: (holon("tick"), condition())[1])


def test_a_question_goes_out_and_its_answer_comes_back(holon, model, service, driver, request):
    model.script(call("WaitFor", wake="operator_input", reason="Which port?"), call("CompleteWorkItem", summary="Set."))
    connect(holon, service)
    holon(*INSTALL[driver])
    item = holon("work-item", "create", "Serve it")
    question = awaited(service, "Which port?")
    if driver == "on-demand":
        asleep(holon, request.getfixturevalue("systemd"))
    service.reply(question, "8080")
    assert "Set." in awaited(service, f"{item} completed").text
    assert "8080" in model.requests[1].news
    assert (holon.messages("operator"), len(with_text(service, "Which port?"))) == (["8080"], 1)


def test_a_reply_answers_its_own_question_and_no_other(holon, model, service):
    holon.use_script("true")
    holon("agent", "stop")
    connect(holon, service)
    items = {}
    for question in ("Which port?", "Which host?"):
        items[question] = holon("work-item", "create", "Job")
        holon.tool("WaitFor", work_item_id=items[question], wake="operator_input", reason=question)
    port = after_ticks(holon, lambda: with_text(service, "Which host?") and with_text(service, "Which port?"))[0]
    service.reply(port, "Nonsense", stranger=True)
    service.reply(port, "8080")
    after_ticks(holon, lambda: with_text(service, f"That answers {items['Which port?']}"))

    holon.tool("UpdateWorkItem", work_item_id=items["Which port?"], plan_status="needs_input")  # the same, again
    service.reply(port, "9090")
    service.say("Unrelated")
    after_ticks(holon, lambda: with_text(service, "settled already") and len(holon.messages("operator")) == 2)
    assert holon.messages("operator") == ["8080", "Unrelated"]
    assert [holon.item(item)["plan_status"] for item in items.values()] == ["needs_input"] * 2


def test_an_approval_shows_its_command_and_is_settled_once(holon, model, service):
    command = "echo '<@U1> *ran* & @all' >> ran"
    holon.write("agents/main/agent.toml", 'permissions.ask = ["echo*"]')
    connect(holon, service)
    model.script(call("ExecCommand", cmd=command))
    model.otherwise = say("Fine.")
    holon("prompt", "Go")
    [asked] = after_ticks(holon, lambda: with_text(service, command))

    def approve(**how):
        service.press(asked, "Approve", **how) if service.has_buttons else service.reply(asked, "approve", **how)

    approve(stranger=True)
    service.reply(asked, "yes, but not now")
    after_ticks(holon, lambda: with_text(service, "still waits"))
    assert holon.journal("approved") == []
    approve()
    after_ticks(holon, lambda: with_text(service, "Approved"))
    service.reply(asked, "deny")
    after_ticks(holon, lambda: with_text(service, "settled already"))
    after_ticks(holon, lambda: holon.messages("task"))
    assert (holon.agent() / "workspace/ran").read_text() == "<@U1> *ran* & @all\n"


def test_a_prompt_with_files_gets_its_reply_in_the_same_thread(holon, model, service):
    connect(holon, service)
    model.otherwise = lambda request: say("A square." if request.images else "Noted.")
    service.say("Run this", stranger=True)
    sent = service.say("What is this?", {"shot.png": picture()})
    [reply] = after_ticks(holon, lambda: with_text(service, "A square."))
    assert (holon.messages("operator"), model.requests[0].images) == (["What is this?"], [picture()])
    assert reply.in_reply_to == (sent if service.has_threads else None)

    service.say("Keep it", {"report.pdf": b"%PDF-1.7\0\xff"})
    after_ticks(holon, lambda: len(model.requests) == 2)
    [kept] = holon.agent().glob("state/attachments/*.pdf")
    assert (kept.read_bytes(), str(kept) in model.requests[1].news) == (b"%PDF-1.7\0\xff", True)


def test_talk_goes_on_in_the_thread_of_a_settled_question(holon, model, service):
    connect(holon, service)
    model.script(call("WaitFor", wake="operator_input", reason="Which port?"))
    model.script(call("WaitFor", wake="operator_input", reason="Which host?"))
    model.script(say("All set.") + call("CompleteWorkItem", summary="Done."), say("You are welcome."))
    holon("work-item", "create", "Serve it")
    for shown, said in (("Which port?", "8080"), ("Which host?", "example.org"), ("All set.", "Thanks")):
        service.reply(after_ticks(holon, lambda shown=shown: with_text(service, shown))[0], said)
    after_ticks(holon, lambda: with_text(service, "You are welcome."))
    said = [(entry["text"], entry.get("question")) for entry in holon.journal("message") if "via" in entry]
    assert said == [("8080", "Which port?"), ("example.org", "Which host?"), ("Thanks", None)]


def test_a_long_reply_is_fitted_to_the_service(holon, model, service):
    connect(holon, service)
    lines = [f"Line {number}: größer 🙂 <b>*so*</b>" for number in range(200)]
    model.script(say("\n".join(lines)))
    holon("prompt", "Go")
    after_ticks(holon, lambda: with_text(service, lines[-1]))
    assert [line for seen in service.seen() for line in seen.text.splitlines() if line.startswith("Line")] == lines
