"""The official SDKs judge both sides, so that Holon and the scripted server cannot merely agree with each other."""

import collections.abc
import importlib
import ssl
import types
import typing

import pytest
import trustme
import typing_extensions
from support.model import Reply, call, say
from support.pictures import picture

from holon.core.model_choice import DEFAULT_MODELS

REQUEST_TYPES = {
    "anthropic": "anthropic.types.message_create_params:MessageCreateParamsStreaming",
    "openai-chat": "openai.types.chat.completion_create_params:CompletionCreateParamsStreaming",
    "openai-responses": "openai.types.responses.response_create_params:ResponseCreateParamsStreaming",
}


def conforms(value, kind):
    """Strictly: a key that the type does not name is a fault."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if kind in (object, typing.Any):
        return True
    if origin in (typing.Annotated, typing.Required):
        return conforms(value, arguments[0])
    if origin in (typing.Union, types.UnionType):
        return any(conforms(value, member) for member in arguments)
    if origin is typing.Literal:
        return value in arguments
    if origin in (list, collections.abc.Iterable, collections.abc.Sequence):
        return isinstance(value, list) and all(conforms(element, arguments[0]) for element in value)
    if typing_extensions.is_typeddict(kind):
        hints = typing.get_type_hints(kind, include_extras=True)
        required = {key for key, hint in hints.items() if typing.get_origin(hint) is typing.Required}
        has_keys = isinstance(value, dict) and required <= value.keys() <= hints.keys()
        return has_keys and all(conforms(entry, hints[key]) for key, entry in value.items())
    return isinstance(value, origin or kind) if origin in (None, dict) else False


def test_our_requests_have_the_sdks_types(holon, model, api):
    holon.use_model(model, api, provider='reasoning_effort = "high"\nmax_output_tokens = 4000')
    thought = "" if api == "openai-chat" else "thought"  # OpenAI's own chat API has no reasoning to send back
    model.script(
        say("Looking.", reasoning=thought) + call("ListTasks") + call("NoSuchTool") + call("ReadFile", path="shot"),
        say("One."),
        say("Two."),
    )
    (holon.cwd / "shot").write_bytes(picture())
    holon("run", "First", "--file", "shot")
    holon("run", "Second")
    module, _, name = REQUEST_TYPES[api].partition(":")
    kind, body = getattr(importlib.import_module(module), name), model.requests[-1].body
    assert all(conforms(request.body, kind) for request in model.requests)
    assert "high" in str([body.get(key) for key in ("reasoning_effort", "reasoning", "output_config")])
    assert len(model.requests[-1].images) == 2
    assert not conforms(body | {"max_token": 1}, kind)
    assert not conforms(body | {"tools": [{"nom": "x"}]}, kind)


def test_the_sdks_clients_accept_the_scripted_servers_replies(model, api):
    model.script(Reply("Looking.", [("Look", {"at": "é"})], "thought", usage=(100, 20, 60)))
    messages = [{"role": "user", "content": "Hi"}]
    options = {"api_key": "dummy", "max_retries": 0, "_strict_response_validation": True}
    if api == "anthropic":
        client = importlib.import_module("anthropic").Anthropic(base_url=model.url.removesuffix("/v1"), **options)
        with client.messages.stream(
            model="m",
            max_tokens=9,
            system=[{"type": "text", "text": "S"}],
            messages=[{"role": "user", "content": [{"type": "text", "text": "Hi"}]}],
        ) as stream:
            reply = stream.get_final_message()
        thinking, text, use = reply.content
        assert (thinking.signature, text.text, use.input) == ("signed:thought", "Looking.", {"at": "é"})
        assert (reply.stop_reason, reply.usage.cache_read_input_tokens) == ("tool_use", 60)
        return
    client = importlib.import_module("openai").OpenAI(base_url=model.url, **options)
    if api == "openai-chat":
        with client.chat.completions.stream(
            model="m", messages=[{"role": "system", "content": "S"}, *messages]
        ) as stream:
            reply = stream.get_final_completion()
        message = reply.choices[0].message
        assert (message.content, message.tool_calls[0].function.name) == ("Looking.", "Look")
        assert reply.usage.prompt_tokens_details.cached_tokens == 60
    else:
        given = [{"type": "message", **messages[0]}]
        *_, last = client.responses.create(model="m", instructions="S", input=given, stream=True)
        assert (last.response.output_text, last.response.output[2].name) == ("Looking.", "Look")
        assert last.response.usage.input_tokens_details.cached_tokens == 60


def test_the_default_models_are_ones_that_the_sdks_know():
    claudes = typing.get_args(typing.get_args(importlib.import_module("anthropic.types").Model)[0])
    assert DEFAULT_MODELS["anthropic"] in claudes
    assert DEFAULT_MODELS["openai"] in typing.get_args(importlib.import_module("openai.types").ChatModel)


def test_extra_headers_and_body_fields_are_sent(holon, model):
    extras = 'headers = { X-Title = "Holon" }\nheaders_env = { X-Gateway = "GATEWAY" }\n'
    extras += 'body = { temperature = 0.2, provider = { sort = "price" } }'
    holon.use_model(model, provider=extras)
    holon.write("secrets.env", "GATEWAY=pass\n")
    model.script(say("Hi."))
    holon("run", "Hi")
    [request] = model.requests
    assert (request.headers["x-title"], request.headers["x-gateway"]) == ("Holon", "pass")
    assert (request.body["temperature"], request.body["provider"]) == (0.2, {"sort": "price"})


def test_requests_go_through_the_usual_proxy(holon, model):
    holon.configure('model = "far/m"\nproviders.far.base_url = "http://127.0.0.2:9/v1"')
    model.script(say("By proxy."))
    assert (
        holon("run", "Hi", env={"HTTP_PROXY": model.url.removesuffix("/v1").replace("//", "//me:p%40ss@")})
        == "By proxy."
    )
    assert model.requests[0].headers["proxy-authorization"] == "Basic bWU6cEBzcw=="


@pytest.mark.parametrize("way", ["ca_file", "SSL_CERT_FILE", "neither"])
def test_a_private_ca_is_trusted_only_when_named(holon, model, tmp_path, way):
    authority, certificate = trustme.CA(), tmp_path / "ca.pem"
    authority.cert_pem.write_to_path(certificate)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    model.use_tls(context)
    holon.use_model(model, provider=f'ca_file = "{certificate}"' * (way == "ca_file"))
    model.script(say("Secure."))
    done = holon.run("run", "Hi", env={way: str(certificate)}, status=int(way == "neither"))
    assert "set ca_file" in done.stderr if way == "neither" else done.stdout == "Secure.\n"
