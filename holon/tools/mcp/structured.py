"""Whether a result's `structuredContent` says anything that its blocks do not. Most servers send the same twice."""

import json
from typing import Any

from holon.core.records import Values

WRAPPERS = ("result", "content")  # under which servers put a value that is not an object
SHORTEST_REPEAT = 200  # characters; a shorter one is cheaper than the doubt about what was left out
REPEATED = "[as above]"


def beyond(blocks: list[Values], data: Any) -> Any:
    """None if the blocks are a copy of the data. Otherwise the data, less any long string that a block holds."""
    if data is None or (blocks and (data == {} or _is_copy(blocks, data))):
        return None
    inner = [block["resource"] if isinstance(block.get("resource"), dict) else block for block in blocks]
    held = (block.get(key) for block in inner for key in ("text", "data", "blob"))
    try:
        return _without({text for text in held if isinstance(text, str) and len(text) >= SHORTEST_REPEAT}, data)
    except RecursionError:
        return data


def _is_copy(blocks: list[Values], data: Any) -> bool:
    texts = [block["text"] for block in blocks if isinstance(block.get("text"), str)]
    if any(_says(text, data) for text in texts):
        return True
    if not (isinstance(data, dict) and len(data) == 1 and next(iter(data)) in WRAPPERS):
        return False
    [value] = data.values()
    is_listed = isinstance(value, list) and len(value) == len(texts) > 0 and all(map(_says, texts, value))
    return is_listed or value == blocks or any(_says(text, value) for text in texts)


def _says(text: str, value: Any) -> bool:
    try:
        return bool(text == value or json.loads(text) == value)
    except (ValueError, RecursionError):
        return False


def _without(repeats: set[str], value: Any) -> Any:
    match value:
        case str() if value in repeats:
            return REPEATED
        case list():
            return [_without(repeats, element) for element in value]
        case dict():
            return {key: _without(repeats, element) for key, element in value.items()}
    return value
