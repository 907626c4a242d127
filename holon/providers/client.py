"""One request to a model, over whichever API it speaks."""

from holon.core.entries import Reply, Usage
from holon.core.models import Model
from holon.providers import anthropic, openai_chat, openai_responses, transport
from holon.providers.base import ModelError, Prompt, as_json, to_reply

_APIS = {"anthropic": anthropic, "openai-chat": openai_chat, "openai-responses": openai_responses}
BYTES_PER_TOKEN = 3  # on the low side, so that estimates run high


def ask(model: Model, prompt: Prompt) -> Reply:
    api = _APIS[model.api]
    request = api.request(model, prompt)
    try:
        reply = to_reply(api.read(transport.stream(model, request, api.has_content)), model, prompt)
    except ModelError as error:
        message = f"{model!r} {error}"  # servers quote a wrong key back
        redacted = message.replace(model.key, "[key]") if len(model.key) > 7 else message
        raise ModelError(redacted, passing=error.passing, retry_after=error.retry_after) from None
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        message = f"{model!r} sent something that is not the {model.api} API ({type(error).__name__})"
        raise ModelError(message, passing=True) from None
    if not (reply.usage and reply.usage.input):  # limits must hold all the same
        reply.usage = Usage(len(as_json(request.body)) // BYTES_PER_TOKEN, len(as_json(reply)) // BYTES_PER_TOKEN)
    return reply
