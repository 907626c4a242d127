"""One request to a model, over whichever API it speaks."""

from collections.abc import Callable, Iterator

import msgspec

from holon.core.entries import Reply, Usage
from holon.core.models import Model
from holon.core.records import Values
from holon.providers import anthropic, leftovers, openai_chat, openai_responses, transport
from holon.providers.base import Prompt, Request
from holon.providers.failures import ModelError
from holon.providers.raw_replies import RawReply, to_reply

_APIS = {"anthropic": anthropic, "openai-chat": openai_chat, "openai-responses": openai_responses}
BYTES_PER_TOKEN = 3  # on the low side, so that estimates run high


def request(model: Model, prompt: Prompt) -> Request:
    made: Request = _APIS[model.api].request(model, prompt)
    if not prompt.tools:
        del made.body["tools"]
    return made._replace(headers=made.headers | model.headers, body=made.body | model.chosen.body)


def size(model: Model, prompt: Prompt, bytes_per_token: float = BYTES_PER_TOKEN) -> int:
    """In bytes, with each image counted as the text that would take as many tokens."""
    text = encoded_size(request(model, prompt._replace(read_image=lambda image: b"")).body)
    return text + int(sum(image.tokens for image in prompt.images) * bytes_per_token)


def encoded_size(value: object) -> int:
    return len(msgspec.json.encode(value))


def ask(model: Model, prompt: Prompt, on_text: Callable[[str], object] = lambda text: None) -> Reply:
    api, sent = _APIS[model.api], request(model, prompt)
    body = msgspec.json.encode(sent.body)

    def events() -> Iterator[Values]:
        opening, has_begun = "", False
        for event in transport.stream(model, sent, body, api.has_content):
            if (text := api.text_in(event)) and not has_begun:
                opening = leftovers.without_reasoning(opening) + text
                has_begun = bool(text := leftovers.start_of_answer(opening))
            if text:
                on_text(text)
            yield event

    try:
        reply = to_reply(api.read(events()), model, prompt)
    except transport.EndlessReplyError:
        reply = to_reply(RawReply(unknown_stop=f"no end after {transport.LARGEST_REPLY >> 20} MiB"), model, prompt)
        reply.usage = Usage(size(model, prompt) // BYTES_PER_TOKEN, model.reserved_tokens, estimated=True)
    except ModelError as error:
        error.args = (f"{model!r} {error}",)
        error.usage = error.usage if error.usage and _is_credible(error.usage) else None
        error.may_be_the_images &= bool(prompt.images)
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        message = f"{model!r} sent something that is not the {model.api} API ({type(error).__name__})"
        raise ModelError(message, "temporary") from None
    if not (reply.usage and _is_credible(reply.usage)):  # limits must hold all the same
        tokens = size(model, prompt) // BYTES_PER_TOKEN
        reply.usage = Usage(tokens, encoded_size(reply) // BYTES_PER_TOKEN, estimated=True)
    if not prompt.images:  # whose bytes say nothing of their tokens
        reply.usage.bytes = len(body)
    reply.usage.cache_seconds = sent.cache_seconds
    return reply


def _is_credible(usage: Usage) -> bool:
    counts = (usage.input, usage.output, usage.cached, usage.cache_write, usage.long_cache_write)
    return all(type(count) is int and 0 <= count < 10**9 for count in counts) and usage.input > 0
