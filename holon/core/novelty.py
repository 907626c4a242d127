"""What a step has brought, in a form in which a repeat shows. The agent gets on for as long as some of it is new."""

import re
import zlib

from holon.core.entries import ToolCall
from holon.core.mcp_servers import SEPARATOR
from holon.core.records import Values

COMPARED_CHARACTERS = 8000  # from each end of a text

# Times, durations, process ids, addresses and the names of temporary files differ at each run.
_NOISE = re.compile(r"/tmp/\S+|\b(?:0x)?[0-9a-f]*\d[0-9a-f]{5,}\b|\d+(?:[:.]\d+)+|\d{4,}|\d+ ?m?s\b")


def mark(*facts: object) -> int:
    return zlib.crc32(ascii(facts).encode())


def of_call(call: ToolCall, result: Values) -> int | None:
    """None if it cannot be progress: it failed, or it only keeps the books, whose changes count by themselves."""
    if "error" in result:
        return None
    if call.name == "ExecCommand":
        return of_command(str(call.arguments.get("cmd")), result.get("status"), str(result.get("output")))
    if call.name in ("ReadFile", "TaskOutput"):
        return mark(result.get("path"), result.get("content"), without_noise(str(result.get("output"))))
    if call.name in ("WriteFile", "EditFile", "TaskInput", "SpawnAgent"):
        return mark(call.name, sorted(call.arguments.items()))
    if SEPARATOR in call.name:
        return mark(call.name, sorted(call.arguments.items()), without_noise(str(result.get("content"))))
    return None


def of_command(command: str, status: object, output: str) -> int:
    """One failure is the same however the command was spelled."""
    if status == "failed" and output.strip():
        return mark(re.sub(r"\d+", "", without_noise(output)))
    return mark(command, status, without_noise(output))


def without_noise(text: str) -> str:
    if len(text) > 2 * COMPARED_CHARACTERS:
        text = text[:COMPARED_CHARACTERS] + text[-COMPARED_CHARACTERS:]
    return _NOISE.sub("", text)
