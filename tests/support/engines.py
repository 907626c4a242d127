"""The scripted model as Claude Code and Codex meet it. They use parts of the APIs that Holon's own loop does not."""

import json
import re
from dataclasses import dataclass

from support import npm, wire
from support.model import Model, Raw, Refusal, Reply


@dataclass
class Request:
    body: dict

    @property
    def entries(self):
        return self.body.get("messages") or self.body["input"]

    @property
    def instructions(self):
        given = [entry for entry in self.entries if entry.get("role") == "developer"]
        return _text([self.body.get("system"), given])

    @property
    def prompts(self):
        texts = [_text(entry) for entry in self.entries if entry.get("role") == "user"]
        return [text[text.index("<state>") :] for text in texts if "<state>" in text]

    @property
    def tools(self):
        """Claude Code's. Codex offers Holon's tools to a script that the model writes."""
        return [tool["name"] for tool in self.body["tools"]]

    @property
    def last_result(self):
        results = [entry for entry in self.entries if re.search(r'"(tool_result|\w+_call_output)"', json.dumps(entry))]
        return _text(results[-1])

    def latest(self, key):
        return re.findall(rf'"{key}": "([^"]+)"', _text(self.entries))[-1]


def _text(value):
    if isinstance(value, dict):
        return _text([value.get(key) for key in ("text", "content", "output")])
    return "\n".join(filter(None, map(_text, value))) if isinstance(value, list) else value or ""


class EngineModel(Model):
    def answer(self, path, body, headers):
        try:
            wire.require("dummy" in headers.get("x-api-key", "") + headers.get("authorization", ""), "no key")
            with self._lock:
                self.requests.append(request := Request(body))
                step = self.steps.pop(0) if self.steps else self.otherwise
            wire.require(step, f"the script has run out at {path}: {_text(request.entries[-2:])}")
            reply = step(request) if callable(step) else step
        except Exception as error:
            self.faults.append(repr(error))
            return Refusal(400, repr(error))
        if not isinstance(reply, Reply):
            return reply
        calls = [(f"call_{next(self._ids)}", name, json.dumps(arguments)) for name, arguments in reply.calls]
        stream = _for_claude if path.startswith("/v1/messages") else _for_codex
        return Raw(stream(Reply(reply.text, usage=(100, 10, 0)), calls, f"reply_{next(self._ids)}"))


def _for_claude(reply, calls, reply_id):
    """A name that begins with a dot is one of the program's own tools."""
    named = [(call, name[1:] if name[0] == "." else f"mcp__holon__{name}", given) for call, name, given in calls]
    events = list(wire.stream_anthropic(reply, named))
    events[0]["message"]["id"] = reply_id  # it merges replies that share an id
    return events


def _for_codex(reply, calls, reply_id):
    *events, end = wire.stream_responses(reply, [])
    for call, name, given in calls:
        script = f"text((await tools.mcp__holon__{name}({given})).content[0].text)"
        if name == ".apply_patch":
            script = f"text(await tools.apply_patch({given}.patch))"
        script = f'// @exec: {{"yield_time_ms": 60000}}\n{script}'
        item = {"type": "custom_tool_call", "call_id": call, "name": "exec", "input": script}
        events.append({"type": "response.output_item.done", "output_index": 0, "item": item})
    end["response"]["id"] = reply_id
    return [*events, end]


def create_agent(holon, program, model):
    """The template as it is shipped, but for a key and an address. Its own retries are off, to be quick."""
    npm.put_on_path(holon, program)
    holon("agent", "create", "coder", "--template", {"claude": "claude-code"}.get(program, program), "--workspace", ".")
    holon.env["HOLON_AGENT"] = "coder"
    key = {"claude": "ANTHROPIC_API_KEY", "codex": "CODEX_API_KEY"}[program]
    holon.write("secrets.env", f"{key}=dummy\n").chmod(0o600)
    config = holon.agent("coder") / "agent.toml"
    settings = config.read_text().replace("pass_env = [", f'pass_env = ["{key}", ') + '\n[env]\nCOLOUR = "teal"\n'
    if program == "claude":
        settings += f'ANTHROPIC_BASE_URL = "{model.url.removesuffix("/v1")}"\nCLAUDE_CODE_MAX_RETRIES = "0"\n'
    else:
        (own := holon.home.parent / ".codex").mkdir()
        (own / "config.toml").write_text(
            f'model_provider = "scripted"\n[model_providers.scripted]\nname = "scripted"\nbase_url = "{model.url}"\n'
            "requires_openai_auth = true\nrequest_max_retries = 0\nstream_max_retries = 0\n"
        )
    config.write_text(settings)
