import json
import socket
from contextlib import closing, suppress

import pytest
from support.http import connect_to_socket, multipart, over_socket, send
from support.model import call, say
from support.shell import until

from holon.core.settings import DEFAULT_LISTEN, split_address


@pytest.fixture
def ask(holon, model):
    holon.start_daemon()
    return lambda path, body=None, **options: over_socket(
        holon, "GET" if body is None else "POST", f"/api/{path}", body, **options
    )


def test_tcp_needs_the_bearer_token_and_the_socket_is_private(holon):
    holon.start_daemon()
    status = holon.json("daemon", "status")
    url = status["url"] + "/api/agents/list"
    for headers in ({}, {"Authorization": "Bearer "}, {"Authorization": "Bearer é"}, {"X-Forwarded-For": "unix"}):
        assert send(url, headers=headers, method="GET").status == 401
    assert send(status["url"] + "/callbacks/../api/agents/list", method="GET").status == 404
    assert (
        send(url, headers={"Authorization": f"Bearer {holon('daemon', 'token')}"}, method="GET").json[0]["id"] == "main"
    )
    assert status["socket"] == str(holon.home / "run/holon.sock")
    assert {(holon.home / "run" / name).stat().st_mode & 0o777 for name in ("holon.sock", "token")} == {0o600}


def test_the_api_does_what_the_commands_do(holon, model, ask):
    model.script(
        call("ExecCommand", cmd="true") + call("WaitFor", wake="operator_input", reason="Which?"),
        say("Noted."),
        call("CompleteWorkItem", summary="That one."),
    )
    assert ask("control/agents/web/create", {"template": "reviewer"}).status == 201
    keyed = {"Idempotency-Key": "k"}
    [item] = {ask("control/agents/web/work-items", {"objective": "Review"}, headers=keyed).json["id"] for _ in range(2)}
    timer = ask("control/agents/web/timers", {"summary": "Later", "after_ms": 3_600_000}).json["id"]
    until(lambda: ask("agents/web/status").json["state"] == "waiting_on_you")
    assert ask("control/agents/web/prompt", {"text": "By the way", "no_answer": True}).json["question"] is None
    until(lambda: holon.journal("turn_ended", "web")[1:])
    answered = ask("control/agents/web/prompt", {"text": "The first", "work_item_id": item})
    assert (answered.status, answered.json["question"]) == (202, "Which?")
    [brief] = until(lambda: ask("agents/web/briefs").json)
    assert (brief["id"], brief["outcome"]) == (item, "completed")
    assert ask("control/agents/web/wake", {}).status == 202
    holon.rest("web")
    assert ask("agents/web/timers").json[0]["id"] == timer
    for route, command in {
        "work-items": "work-item list",
        "timers": "timer list",
        "tasks": "task list",
        "transcript": "transcript",
    }.items():
        assert ask(f"agents/web/{route}").json == holon.json(*command.split(), "--agent", "web") != []
    assert ask("agents/list").json == holon.json("agent", "list")


def test_every_error_has_one_shape(ask):
    for status, path, body in [
        (404, "agents/nobody/status", None),
        (404, "nowhere", None),
        (405, "agents/main/status", {}),
        (400, "agents/main/events?after=x", None),
        (400, "control/agents/main/prompt", b"{oops"),
        (400, "control/agents/main/prompt", {"txt": "Hi"}),
        (400, "control/agents/main/timers", {"summary": "S", "every_ms": 0}),
        (400, "control/agents/.x/create", {}),
        (409, "control/agents/main/create", {}),
    ]:
        response = ask(path, body)
        assert (response.status, list(response.json)) == (status, ["error"]), path


def test_events_come_by_page_and_as_a_stream_that_resumes(holon, model, ask):
    def streamed(count, headers, then=lambda: None):
        with closing(connect_to_socket(holon)) as connection:
            connection.request("GET", "/api/agents/main/events/stream", headers=headers)
            response = connection.getresponse()
            then()
            lines = (line for line in response if line.startswith((b"id: ", b"data: ")))
            pairs = [(int(next(lines)[4:]), json.loads(next(lines)[6:])) for _ in range(count)]
        assert all(number == event["id"] for number, event in pairs)
        return [event for _, event in pairs]

    model.otherwise = say("Hello.")
    first = streamed(2, {}, then=lambda: holon("prompt", "--wait", "One"))
    holon("prompt", "--wait", "Two")
    everything = ask("agents/main/events").json
    assert first + streamed(len(everything) - 2, {"Last-Event-ID": str(first[-1]["id"])}) == everything
    assert ask(f"agents/main/events?after={everything[2]['id']}&limit=2").json == everything[3:5]


def test_a_chosen_port_in_use_is_reported(holon):
    with socket.create_server(("127.0.0.1", holon.port)):
        holon.configure()
        assert (
            f"cannot listen on 127.0.0.1:{holon.port} (the port is in use)"
            in holon.run("daemon", "start", status=1).stderr
        )


def test_the_default_port_in_use_stops_nothing_else(holon):
    holon.use_script("echo Working.")
    with socket.socket() as squatter:
        squatter.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        with suppress(OSError):  # then it is in use already
            squatter.bind(split_address(DEFAULT_LISTEN))
            squatter.listen()
        assert "the port is in use" in holon.run("daemon", "start").stderr
    assert holon.json("daemon", "status")["url"] is None
    assert holon("prompt", "--wait", "Hi") == "Working."
    assert over_socket(holon, "GET", "/api/agents/list").status == 200
    assert "the port is in use" in holon("doctor", status=1)


def test_a_script_can_do_what_the_page_does(holon, model, ask):
    def post(path, body=None, **options):
        return ask(f"control/agents/main/{path}", body or {}, **options)

    model.otherwise = say("Noted.")
    model.script(
        call("WriteFile", path="a.txt", content="new\n") + call("ExecCommand", cmd="echo printed"),
        call("WaitFor", wake="operator_input", reason="Which?"),
        call("CompleteWorkItem", summary="That one."),
    )
    item = post("work-items", {"objective": "Write"}).json["id"]
    [notice] = until(lambda: ask("agents/main/notices").json)
    reply = {"notice_id": notice["id"], "seq": notice["seq"], "text": "The first"}
    assert [post("reply", reply | change).status for change in ({"seq": 1}, {}, {})] == [409, 200, 409]
    until(lambda: ask(f"agents/main/work-items/{item}").json["brief"])
    holon.rest()
    assert [notice["kind"] for notice in post("ack").json] == ["brief"]
    assert "+new" in ask(f"agents/main/work-items/{item}/diff").json["text"]
    assert ask(f"agents/main/tasks/{ask('agents/main/tasks').json[0]['id']}").json["output"].strip() == "printed"
    assert {span["kind"] for span in ask("activity").json[0]["spans"]} >= {"work", "you"}
    assert ask("spending?days=2").json[1]["agents"][0]["tokens"] > 0

    assert (post("stop").status, ask("agents/main/status").json["state"]) == (200, "stopped")
    written = holon.agent() / "workspace/a.txt"
    assert post(f"work-items/{item}/undo", {"dry_run": True}).json["files"] and written.exists()
    assert post(f"work-items/{item}/undo").json["files"] and not written.exists()
    for verb, state in (("reopen", "open"), ("cancel", "cancelled")):
        assert post(f"work-items/{item}/{verb}").json["state"] == holon.item(item)["state"] == state
    timer = post("timers", {"summary": "Later", "every_ms": 3_600_000}).json["id"]
    assert [post(f"timers/{timer}/{verb}").json["status"] for verb in ("pause", "resume")] == ["paused", "active"]
    assert post("abort").json["aborted"] is False
    assert post("start").status == 200
    assert [post(f"timers/{timer}/fire", headers={"Idempotency-Key": "k"}).json["fire_count"] for _ in "12"] == [1, 1]

    form = multipart({"text": "Read this"}, {"notes.txt": b"Some notes"})
    assert post("prompt", form.body, headers=form.headers).status == 202
    [kept] = next(message["files"] for message in holon.journal("message") if message["text"] == "Read this")
    assert ask(f"agents/main/attachments/{kept['path'].rpartition('/')[2]}").text == "Some notes"
