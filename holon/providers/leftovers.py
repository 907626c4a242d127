"""What a server leaves in a reply's text that is not the answer: reasoning, a template's tokens, an unparsed call.

Each counts only where a template would put it, so an answer that speaks of such tags stays whole.
"""

import re

_REASONING = {
    **{f"<{tag}>": f"</{tag}>" for tag in ("think", "thinking", "thought", "reasoning", "seed:think", "mm:think")},
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|START_THINKING|>": "<|END_THINKING|>",
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis": "<|end|>",
}
_OPENING_TOKENS = ("<|start|>assistant", "<|channel|>final<|message|>", "<|START_RESPONSE|>", "<|begin_of_solution|>")
_CLOSING_TOKENS = (
    *("<|im_end|>", "<|eot_id|>", "<|endoftext|>", "<|end|>", "<|return|>", "<end_of_turn>", "<turn|>"),
    *("<|END_RESPONSE|>", "<|end_of_solution|>", "<\uff5cend▁of▁sentence\uff5c>"),
)
_NOT_SPACE = re.compile(r"\S")
_CALL = (
    r"<(?:minimax:)?tool_call>\s*(?:[{<]|\w+\s*<arg_key>)|<function=\w+>|\[TOOL_CALLS\]|<\|tool_calls?_section_begin\|>"
    r"|<\uff5c+DSML\uff5c+\w+_calls>|<\uff5ctool▁calls▁begin\uff5c>|<\|channel\|>commentary to=|<\|tool_call>"
)


def answer_in(text: str) -> tuple[str, bool]:
    """The answer, and whether a tool call followed it as text."""
    text = _after_reasoning(text.strip())
    for token in _OPENING_TOKENS:
        text = text.removeprefix(token).lstrip()
    for token in _CLOSING_TOKENS:
        text = text.removesuffix(token).rstrip()
    if (call := re.search(_CALL, text)) and not _is_quoted(text, call.start()) and text.endswith((">", "}", "]")):
        return text[: call.start()].rstrip(), True
    return text, False


def start_of_answer(unfinished: str) -> str:
    """Nothing, for as long as all that has come may be reasoning or a template's tokens."""
    text = _after_reasoning(unfinished.lstrip())
    for token in _OPENING_TOKENS:
        text = text.removeprefix(token).lstrip()
    return "" if any(tag.startswith(text) for tag in (*_REASONING, *_OPENING_TOKENS)) else text


def without_reasoning(unfinished: str) -> str:
    """Enough for `start_of_answer` to go on from, so that a long thought is not searched again at each token."""
    opening, rest = _past_closed_blocks(unfinished)
    return opening + rest[-max(map(len, _REASONING.values())) :] if opening else rest


def _past_closed_blocks(text: str) -> tuple[str, str]:
    """The tag of a block of reasoning that is still open, if there is one, and the text after that."""
    position = 0
    while found := _NOT_SPACE.search(text, position):
        opening = next((tag for tag in _REASONING if text.startswith(tag, found.start())), "")
        position = found.start() + len(opening)
        if not opening or (end := text.find(_REASONING[opening], position)) < 0:
            return opening, text[position:]
        position = end + len(_REASONING[opening])
    return "", ""


def _after_reasoning(text: str) -> str:
    opening, text = _past_closed_blocks(text)
    if opening:
        return ""
    # Some templates open the block themselves, in the prompt.
    thought, closing, answer = text.partition("</think>")
    is_in_a_sentence = thought.endswith((" ", '"', "'"))
    if closing and "<think>" not in thought and not (is_in_a_sentence or _is_quoted(text, len(thought))):
        return answer.lstrip()
    return text


def _is_quoted(text: str, position: int) -> bool:
    """In a code span or a fenced block."""
    return text.count("`", 0, position) % 2 == 1
