"""Which of the things that a model wrote in a turn the operator gets."""

import re

from holon.core.entries import Reply

# Their results tell the model nothing, so what it wrote beside them was not waiting on them.
RECORDING_TOOLS = ("UpdateWorkItem", "WriteFile", "EditFile", "CreateTimer", "CancelTimer", "CancelWaiting", "Remember")
LONGEST_ANNOUNCEMENT = 200
LONGEST_REMARK = 160
STRAY_CALL = "stray call"  # in place of a server's reason for stopping

_ANNOUNCEMENT = (
    r"(?i)(?:(?:ok|okay|sure|now|first|next)[,.!]? )*"
    r"(?:let me|let's|i'll|i will|i am going to|checking|looking|reading|writing|starting|working)\b"
)
_ACKNOWLEDGEMENT = r"(?i)(?:(?:noted|done|ok|okay|saved|recorded|updated|finished|all set|all done|got it)\W*)+"


def why_unfit(reply: Reply) -> str:
    """Why a reply can be neither an answer nor a step, in words that follow "the reply"; "" if it can."""
    if reply.stopped_by == STRAY_CALL:
        return "was a tool call written out as text, which the server did not take for one"
    if reply.stopped_by:
        return f"was broken off by the server ({reply.stopped_by})"
    if reply.cut_off:
        return "was cut off by the output limit"
    return "" if reply.text or reply.calls else "was empty"


def has_no_news(text: str, *, may_remark: bool = False) -> bool:
    """The word that the prompt teaches, however it is dressed. With `may_remark`, one short line may come first."""
    remark, _, last_line = (part.strip() for part in text.strip().rpartition("\n"))
    is_aside = may_remark and len(remark) <= LONGEST_REMARK and "\n" not in remark and not remark.endswith(":")
    return bool(re.fullmatch(r"\W*NO\\?_NEWS\W*", last_line, re.IGNORECASE)) and (is_aside or not remark)


def only_announces(text: str) -> bool:
    """Such as "Let me look at the log"."""
    sentences = re.split(r"(?<=[.!?])\s+|\n+", text.replace("\u2019", "'"))
    return len(text) <= LONGEST_ANNOUNCEMENT and all(re.match(_ANNOUNCEMENT, sentence) for sentence in sentences)


def with_closing(earlier: str, closing: str, *, only_recorded_since: bool) -> str:
    """A model may give its answer beside a last tool call, and then close with a word. In doubt, both are kept."""
    is_mere_closing = only_recorded_since or len(earlier) > 4 * len(closing) or re.fullmatch(_ACKNOWLEDGEMENT, closing)
    if is_mere_closing and earlier not in closing and not only_announces(earlier):
        return f"{earlier}\n\n{closing}"
    return closing
