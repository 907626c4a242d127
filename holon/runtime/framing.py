"""Text for the model, in frames that say where it came from, and cut to fit with the whole left on disk."""

import json

from holon.core.entries import Message
from holon.core.records import Values
from holon.core.text import clip, one_line, start_that_fits, weight
from holon.core.times import to_the_second
from holon.core.web_text import without_frame_tags
from holon.home.layout import Agent
from holon.system import durable
from holon.work.guidance import Guide

SHORTEST_CLIP = 200
# As `html.escape`, whose import would cost every wake a table of 2,000 entities.
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#x27;"})


def frame(tag: str, text: str, **attributes: str) -> str:
    """No text can close its frame or open another."""
    header = "".join(f' {name}="{value.translate(_ESCAPES)}"' for name, value in attributes.items() if value)
    return f"<{tag}{header}>\n{without_frame_tags(text)}\n</{tag}>"


def framed(agent: Agent, message: Message, room: int) -> str:
    return frame(
        "message",
        fitted(agent, f"{message.id}.txt", message.text, room),
        origin=message.origin,
        trust=message.trust,
        at=to_the_second(message.at),
        source=message.source,
        work_item=message.work_item,
        answers=one_line(message.question, 500),
    )


def fitted(agent: Agent, name: str, text: str, room: int) -> str:
    if weight(text) <= room:
        return text
    durable.write(whole := agent.attachments / name, text.encode())
    return f"{shortened(text, room)}\n[The whole text is in {whole}]"


def guide_text(guide: Guide, room: int) -> str:
    if (start := start_that_fits(guide.text, room)) == guide.text:
        return start
    return f"{start}\n[… cut off here; read the rest in {guide.path}]"


def framed_guide(guide: Guide, room: int) -> str:
    return frame("briefing", guide_text(guide, room), origin="project", trust="guidance", source=str(guide.path))


def fitted_result(agent: Agent, name: str, result: Values, room: int) -> Values:
    """Ids and statuses stay as they are; only long values are cut."""
    if weight(result) <= room:
        return result
    long = {key: value for key, value in result.items() if weight(value) > SHORTEST_CLIP and key != "images"}
    texts = {
        key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False) for key, value in long.items()
    }
    if not texts:
        return result
    durable.write(whole := agent.attachments / name, "\n".join(texts.values()).encode())
    return (
        result
        | {key: shortened(text, room // len(texts)) for key, text in texts.items()}
        | {"whole_result": str(whole)}
    )


def shortened(text: str, room: int) -> str:
    return clip(text, max(len(text) * room // weight(text), SHORTEST_CLIP)) if weight(text) > room else text
