"""What a server's error means for the next request. Servers differ in their words, and even in their statuses."""

import json
import re
from datetime import UTC, datetime
from typing import Any, Literal

from holon.core.entries import Adjustment, Usage
from holon.core.errors import HolonError
from holon.core.text import one_line, storable, with_detail

Fault = Literal[
    "temporary",  # the same request may well succeed later
    "overflow",  # it is too long for the window
    "declined",  # by the provider's policy
    "malformed",  # the same in a simpler form may succeed
    "key",
    "credit",
    "lasting",
]

_OVERFLOW = (
    r"context.(length|window|size|limit)|(prompt|input)( is)? too long|request.too.large|maximum number of tokens"
    r"|maximum (prompt|allowed input) length|reduce the length of the messages|exceeded model token limit"
    r"|input tokens exceed|current length is \d+ while limit|range of input length|prompt exceeds max length"
    r"|prompt token count of \d+ exceeds|`inputs` tokens \+ `max_new_tokens`|too large for model"
)
_OUTPUT_LIMIT = (
    r"max_(completion_|output_)?tokens`?( is too large| must be less|: \d+ >| value| should be| \(\d+\) exc)"
)
_DECLINED = (
    r"invalid_prompt|(bio|cyber|content|usage|management)[_ ]policy|policy_?violation|content_filter"
    r"|requires moderation|(input|content|prompt) was flagged|content filtering policy"
)
_KEY = r"(valid|incorrect|expired) (x-)?api.key|api.key (is )?(not valid|invalid|expired)|authentication_error"
_CREDIT = (
    r"insufficient_quota|billing_(error|hard_limit|not_active)|credit.balance|spend_limit|usage_limit_(reached|exceeded)"
    r"|api usage limits|insufficient (balance|credits)|requires more credits"
)
_SETTINGS = r"unsupported.(parameter|value)|model_not_found|invalid model|not a valid model|effort level|temperature"
_BUSY = r"please wait before|try again later|too many requests|throttl|overloaded|temporarily unavailable"
_IMAGES = r"image|vision|multimodal"
_ADJUSTMENTS: dict[Adjustment, str] = {
    "no_reasoning": r"encrypted content is not supported|reasoning.effort\W+ is not supported|not support thinking",
    "thinking_budget": r"adaptive thinking is not supported|tag 'adaptive'",
    "adaptive_thinking": r"thinking\.type\.enabled\W+ is not supported",
    "completion_tokens": r"use \W?max_completion_tokens",
    "no_cache_hints": r"prompt_cache|cache_control|session_id",
    "signature_placeholder": r"missing (a )?\W?thought.signature",
    "reasoning_placeholder": r"reasoning_content\W? (is missing|in the thinking mode)|missing \W?reasoning_content",
    "strict_turns": r"with a length of 9|unexpected role 'user' after role 'tool'",
    "drop_reasoning": r"encrypted.content|signature|thinking\W+ block|of type 'reasoning'",
}
_UNITS = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}


class ModelError(HolonError):
    def __init__(self, message: str, fault: Fault, remedy: str = "", usage: Usage | None = None) -> None:
        super().__init__(message)
        self.fault = fault
        self.remedy = remedy  # if the fault alone does not tell it
        self.usage = usage  # if the request is charged for all the same
        self.retry_after: float | None = None  # the server's word on when, in seconds
        self.barred_until: datetime | None = None  # by a cap on spending
        self.adjustments: list[Adjustment] = []  # that its words call for
        self.may_be_the_images = False  # the same request without them may succeed

    @property
    def is_temporary(self) -> bool:
        return self.fault == "temporary"


def broken_off() -> ModelError:
    return ModelError("broke off its reply", "temporary")


def declined(detail: Any, usage: Usage | None) -> ModelError:
    message = with_detail("declined the request", one_line(storable(str(detail or "")), 300))
    return ModelError(message, "declined", usage=usage)


def of_response(status: int, body: str, retry_after: float | None = None) -> ModelError:
    """A `status` of 200 is for an error inside a reply."""
    try:
        message = _message(json.loads(body))
    except (ValueError, RecursionError):
        message = one_line(body, 300)
    opening = "failed in its reply" if status == 200 else f"answered {status}"
    error = ModelError(f"{opening}: {message}", _fault(status, body))
    if error.is_temporary:
        error.retry_after = retry_after or _delay_in(body)
    if error.fault in ("malformed", "lasting"):
        error.adjustments = [name for name, words in _ADJUSTMENTS.items() if _says(words, f"{body} {message}")]
    if _says(_OUTPUT_LIMIT, body):
        error.remedy = "set max_output_tokens for the model to what its server allows"
    if error.fault == "credit":
        error.barred_until = _date_in(body)
    # Many servers say only that the content must be a string; llama-server names the image, under status 500.
    names_images = status in (200, 404, 500, 501) and _says(_IMAGES, message) and error.fault != "declined"
    error.may_be_the_images = names_images or status == 413 or (status != 200 and error.fault == "malformed")
    return error


def _fault(status: int, body: str) -> Fault:
    if status == 402 or _says(_CREDIT, body):
        return "credit"
    if status == 401 or _says(_KEY, body):
        return "key"
    if status == 429:
        return "overflow" if _says("request too large", body) else "temporary"
    if _says(_OUTPUT_LIMIT, body):
        return "lasting"
    if status == 413 or _says(_OVERFLOW, body):
        return "overflow"
    if status < 500 and _says(_DECLINED, body):
        return "declined"
    if _says(_BUSY, body) and status == 400:
        return "temporary"
    if status in (400, 415, 422) or (status == 200 and _says("invalid_(request|encrypted)|invalid_argument", body)):
        return "lasting" if _says(_SETTINGS, body) else "malformed"
    return "temporary" if status in (200, 408, 409) or status >= 500 else "lasting"


def _says(words: str, text: str) -> bool:
    return bool(re.search(words, text, re.IGNORECASE))


def _delay_in(body: str) -> float | None:
    """Gemini's `retryDelay`, or words such as "try again in 1m2.5s"."""
    amount = r"(\d+(?:\.\d+)?)(ms|h|m|s)"
    for lead in (r"retryDelay\W+", r"(?:try again|retry) in "):
        if found := re.search(rf"{lead}((?:{amount})+)\b", body):
            return sum(float(count) * _UNITS[unit] for count, unit in re.findall(amount, found[1])) or None
    return None


def _date_in(body: str) -> datetime | None:
    found = re.search(r"regain access on (\d{4}-\d\d-\d\d)(?: at (\d\d:\d\d) UTC)?", body)
    try:
        return datetime.fromisoformat(f"{found[1]}T{found[2] or '00:00'}").replace(tzinfo=UTC) if found else None
    except ValueError:
        return None


def _message(body: Any) -> str:
    upstream = None
    while isinstance(body, dict | list) and body:
        if isinstance(body, dict) and isinstance(metadata := body.get("metadata"), dict):
            upstream = metadata.get("raw")  # OpenRouter's own message says only that the provider has failed
        inner = body[0] if isinstance(body, list) else body.get("error") or body.get("message")
        if not inner:
            break
        body = inner
    return one_line(storable(f"{body}: {upstream}" if upstream else str(body)), 300)
