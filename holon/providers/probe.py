"""Whether a model's server answers and takes the key. No model is asked anything, so it costs nothing."""

import json
from typing import Literal

import urllib3

from holon.core.errors import closest, underlying
from holon.core.findings import Finding
from holon.core.models import Model
from holon.core.text import one_line
from holon.providers import listing, transport

Trouble = tuple[Literal["problem", "warning"], str]


def examine(model: Model) -> Finding:
    try:
        level, text = _trouble_with(model) or ("ok", "answers")
    except (urllib3.exceptions.HTTPError, OSError) as error:
        cause = one_line(str(underlying(error)))
        level, text = "problem", f"cannot be reached at {model.base_url} ({cause}); start the server, or mend base_url"
    return Finding(level, "model", f"{model!r} {text}")


def _trouble_with(model: Model) -> Trouble | None:
    with listing.call(model, "GET", listing.url_of_list(model)) as response:
        if response.status == 200:
            return _trouble_in_list(model, response.read(listing.LARGEST))
        if response.status in (405, 501):
            return None  # not every server lists its models
        if response.status != 404:
            return _trouble_in(model, response)
    # Either it keeps no list, or nothing is at this address. An empty request tells which, and is never served.
    with listing.call(model, "POST", listing.any_request(model).url, {}) as response:
        trouble = _trouble_in(model, response, is_empty_request=True)
    return trouble or ("warning", "answers, but with 404 for its list of models; the model's name is not checked")


def _trouble_in(model: Model, response: urllib3.BaseHTTPResponse, *, is_empty_request: bool = False) -> Trouble | None:
    error = transport.failure_of(model, response)
    if error.fault == "key" or response.status == 403:
        remedy = "mend api_key_command" if model.key_command else f"set it again with `holon init --model {model!r}`"
        return "problem", f"refuses the key ({response.status}); {remedy}"
    if error.fault == "credit":
        return "problem", f"{error}; see to the account's credit"
    if is_empty_request and response.status in (200, 400, 422, 500):
        return None
    if error.is_temporary:
        return "warning", f"{error}; try again later"
    return "problem", f"{error}; check base_url, which is {model.base_url}"


def _trouble_in_list(model: Model, body: bytes) -> Trouble | None:
    if body.lstrip().startswith(b"<"):
        return "problem", f"answers with a web page, not as an API; check base_url, which is {model.base_url}"
    try:
        listed = json.loads(body)
        names = [] if listed.get("has_more") else [one["id"].removeprefix("models/") for one in listed["data"]]
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
    if len(names) > 1 and model.vendor != "azure" and not any(name.startswith(model.name) for name in names):
        likely = closest(model.name, names) or names[0]
        return "warning", f"may not exist: the server does not list {model.name!r}; try {likely!r}"
    return None
