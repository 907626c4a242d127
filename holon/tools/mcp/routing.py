"""The headers in which revision 2026-07-28 repeats parts of a message, for gateways. A server insists on them."""

import json
import re
from base64 import b64encode
from typing import Any

from holon.core.records import Values


def headers_for(message: Values, schemas: dict[str, Values]) -> dict[str, str]:
    """`schemas` holds each tool's, under the server's name for the tool."""
    headers = {"Mcp-Method": message.get("method", "")}
    if message.get("method") == "tools/call":
        name, arguments = message["params"]["name"], message["params"]["arguments"]
        headers |= {"Mcp-Name": name} | _marked_arguments(schemas.get(name), arguments)
    return {header: _encoded(value) for header, value in headers.items()}


def _marked_arguments(schema: Any, value: Any) -> dict[str, str]:
    headers: dict[str, str] = {}
    match schema, value:
        case {"properties": dict(properties)}, dict():
            for key, inner in properties.items():
                headers |= _marked_arguments(inner, value.get(key))
        case {"x-mcp-header": str(name)}, str() | int() | float() if re.fullmatch(r"[!#$%&'*+.^`|~\w-]+", name, re.A):
            headers[f"Mcp-Param-{name}"] = value if isinstance(value, str) else json.dumps(value)
    return headers


def _encoded(value: str) -> str:
    if re.fullmatch(r"[ -~]*", value) and value == value.strip() and not value.startswith("=?base64?"):
        return value
    return f"=?base64?{b64encode(value.encode()).decode()}?="
