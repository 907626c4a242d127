"""Reaching providers: keys from commands, clouds, each one's demands on a history, and what `doctor` finds."""

import itertools
import json

import pytest
from support.model import Raw, Refusal, call, say
from support.wire import chat_chunk

from holon.core.model_choice import DEFAULT_MODELS

KEY = "made-up-key-from-a-command"
NAMES = [f"{provider}/{name}" for provider, name in DEFAULT_MODELS.items()]


def use_command(holon, model, command, **options):
    holon.use_model(model, provider=f"api_key_command = {json.dumps(command)}", **options)


def test_a_commands_key_is_fetched_only_for_requests_and_is_never_stored(holon, model):
    (holon.cwd / "vault").write_text(f"{KEY}\nlogin: ada\n")
    use_command(holon, model, f"echo >> {holon.cwd}/runs; cat {holon.cwd}/vault")
    holon("init"), holon("status"), holon("model", "list"), holon("tick")
    assert not (holon.cwd / "runs").exists()
    model.script(call("ExecCommand", cmd="cat vault"), call("ReadFile", path="vault"), say("Done."))
    holon("run", "Go")
    assert {request.headers["authorization"] for request in model.requests} == {f"Bearer {KEY}"}
    assert (holon.cwd / "runs").read_text() == "\n" and KEY not in str(model.requests[-1].body)
    stored = [path for path, data in holon.files().items() if data and KEY.encode() in data]
    assert [path for path in stored if "checkpoints" not in path.parts] == []
    model.accepted_key = KEY
    assert "local/scripted answers" in holon("doctor")


def test_a_token_that_has_lapsed_is_fetched_again(holon, model):
    use_command(holon, model, f"echo >> {holon.cwd}/runs; echo token-$(wc -l < {holon.cwd}/runs)")
    model.script(call("ListTasks"), Refusal(401), say("Done."))
    assert holon("run", "Go") == "Done."
    assert [request.headers["authorization"][-1] for request in model.requests] == ["1", "1", "2"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("echo The vault is locked >&2; exit 3", "status 3: The vault is locked"),
        ("true", "printed no key"),
        ("read x", "status 1"),
    ],
)
def test_a_command_that_gives_no_key_is_named_and_the_fallback_serves(holon, model, command, cause):
    use_command(holon, model, command, top=f'fallback = ["spare/m"]\nproviders.spare.base_url = "{model.url}"')
    model.script(say("Done."))
    assert holon("run", "Go") == "Done."
    assert cause in holon("tail") and cause in holon("doctor", status=1)


def test_azure(holon, model):
    settings = 'api_key_command = "echo k"\napi_key_header = "api-key"\nmax_output_tokens = 99'
    holon.configure(f'model = "azure/d"\n[providers.azure]\nbase_url = "{model.url}/?api-version=1"\n{settings}')
    model.script(say("Hi."))
    holon("run", "Hi")
    [request] = model.requests
    assert (request.path, request.headers["api-key"]) == ("/v1/chat/completions?api-version=1", "k")
    assert request.body["max_completion_tokens"] == 99 and "authorization" not in request.headers
    assert "azure/d answers" in holon("doctor")


def test_claude_on_vertex(holon, model):
    settings = (
        f'api = "anthropic"\napi_key_command = "echo t"\nbase_url = "{model.url}/projects/p/publishers/anthropic"'
    )
    holon.configure(f'model = "vertex/claude-haiku-4-5@20251001"\n[providers.vertex]\n{settings}')
    model.script(say("Hi."))
    holon("run", "Hi")
    assert model.requests[0].headers["authorization"] == "Bearer t" and holon.json("usage")[0]["cost"] > 0


@pytest.mark.parametrize(
    ("name", "present", "absent"),
    [
        ("anthropic/claude-haiku-4-5", "budget_tokens", "adaptive"),
        ("anthropic/claude-sonnet-5-6", "adaptive", "budget_tokens"),
        ("openai/gpt-4.1", "prompt_cache_key", '"reasoning'),
        ("openai/gpt-6.2-sol", "reasoning.encrypted_content", "budget_tokens"),
    ],
)
def test_each_model_is_asked_to_reason_in_its_own_way(holon, model, name, present, absent):
    holon.use_hosted(model, name, provider='reasoning_effort = "high"')
    model.script(say("Hi."))
    holon("run", "Hi")
    assert present in json.dumps(model.requests[0].body) and absent not in json.dumps(model.requests[0].body)


def as_strictly_as_its_provider(request):
    replies = [message for message in request.body.get("messages", ()) if message["role"] == "assistant"]
    name = request.body["model"]
    if name.startswith("gemini"):
        assert all(reply["tool_calls"][0]["extra_content"]["google"]["thought_signature"] for reply in replies)
    else:
        assert "extra_content" not in json.dumps(replies)
    assert all(bool(reply.get("reasoning_content")) == name.startswith("deepseek") for reply in replies)
    assert "private" not in json.dumps(request.body)
    return say("Done.")


@pytest.mark.parametrize(("first", "second"), list(itertools.permutations(NAMES, 2)))
def test_any_provider_takes_over_from_any_other_in_mid_turn(holon, model, clock, first, second):
    holon.use_hosted(model, first, f'fallback = ["{second}"]')
    step = say("", reasoning="private") + call("ListTasks") + call("ListTimers")
    model.script(step, Refusal(529), as_strictly_as_its_provider)
    holon("prompt", "Go")
    clock.wake()
    assert (holon.journal("turn_ended")[0]["reply"], len(model.requests[-1].results)) == ("Done.", 2)


def test_a_budget_is_left_out_while_another_models_calls_go_on(holon, model):
    holon.use_hosted(model, "openai/gpt-4.1", 'fallback = ["anthropic/claude-haiku-4-5"]', 'reasoning_effort = "low"')
    model.script(call("ListTasks"), Refusal(401), say("Done."), say("Hi."))
    holon("run", "Go"), holon("run", "Hi")
    assert ["thinking" in request.body for request in model.requests[2:]] == [False, True]


def test_mistral_gets_short_ids_and_strict_turns(holon, model):
    holon.configure(f'model = "mistral/m"\nproviders.mistral.base_url = "{model.url}"')
    model.script(call("ListTasks") + call("WaitFor", wake="external", reason="R"), say("Hi."))
    holon("prompt", "Go"), holon("tick"), holon.rest()
    holon("prompt", "--wait", "Hi")
    messages = model.requests[1].body["messages"]
    assert [message["role"] for message in messages][-4:] == ["tool", "tool", "assistant", "user"]
    assert all(len(one["id"]) == 9 and one["id"].isalnum() for one in messages[2]["tool_calls"])


@pytest.mark.parametrize(
    ("page", "path", "status", "finding"),
    [
        (Refusal(400, "Please pass a valid API key"), "", 1, "refuses the key (400)"),
        (Refusal(404), "/wrong", 1, "answered 404"),
        (Refusal(404), "", 0, "the model's name is not checked"),
        (Refusal(301), "", 1, "check base_url"),
        (Refusal(503), "", 0, "answered 503"),
        (b"<!doctype html>", "", 1, "a web page"),
    ],
)
def test_doctor_names_the_fault(holon, model, page, path, status, finding):
    holon.configure(f'model = "p/m"\nproviders.p.base_url = "{model.url}{path}"')
    holon("init")
    model.pages["/v1/models"] = page
    assert finding in holon("doctor", status=status) and model.requests == []


def test_doctor_mentions_a_base_url_variable_that_it_does_not_follow(holon, model):
    holon.configure('model = "openai/gpt-4.1"')
    holon("init")  # with no key, so that nothing is sent anywhere
    printed = holon("doctor", status=1, env={"OPENAI_BASE_URL": model.url})
    assert "OPENAI_BASE_URL is set" in printed and "providers.openai.base_url" in printed


def test_ollama_is_found_by_its_own_variable(holon, model):
    holon.configure('model = "ollama/scripted"')
    model.script(Raw([chat_chunk({"content": "Hi."}, "stop")]))
    assert holon("run", "Hi", env={"OLLAMA_HOST": model.url.removesuffix("/v1")}) == "Hi."


def test_a_long_key_that_the_server_quotes_back_is_shown_nowhere(holon, model):
    use_command(holon, model, "seq -s x 100 200")
    token = "x".join(map(str, range(100, 201)))
    model.otherwise = model.pages["/v1/models"] = Refusal(400, f"Unknown account for {token}")
    shown = holon.run("run", "Go", status=1).stderr + holon("doctor", status=1) + str(holon.files())
    assert "for [key]" in shown and token[:20] not in shown
