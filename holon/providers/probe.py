"""Whether a model's server answers and takes the key. Listing its models costs nothing."""

import json
from typing import Literal

import urllib3

from holon.core.entries import Delivered
from holon.core.errors import closest
from holon.core.findings import Finding
from holon.core.models import Model
from holon.core.text import one_line
from holon.providers import client
from holon.providers.base import Prompt
from holon.system import proxies

SECONDS = 10


def examine(model: Model) -> Finding:
    level, text = _trouble_with(model) or ("ok", f"{model!r} answers")
    return Finding(level, "model", text)


def _trouble_with(model: Model) -> tuple[Literal["problem", "warning"], str] | None:
    request = client.request(model, Prompt("", [], [Delivered(messages=[], text=".")]))
    url = request.url.removesuffix("/completions").rpartition("/")[0] + "/models"
    try:
        pool = proxies.pool_for(url, model.ca_file)
        response = pool.request("GET", url, headers=request.headers, timeout=SECONDS, retries=False, redirect=False)
    except (urllib3.exceptions.HTTPError, OSError) as error:
        cause = one_line(str(error.__cause__ or error))
        remedy = "start the server, or mend base_url"
        return "problem", f"{model!r} cannot be reached at {model.base_url} ({cause}); {remedy}"
    if response.status in (401, 403):
        remedy = f"set it again with `holon init --model {model!r}`"
        return "problem", f"{model!r} refuses the key ({response.status}); {remedy}"
    try:
        listed = json.loads(response.data)
        names = [] if listed.get("has_more") else [one["id"].removeprefix("models/") for one in listed["data"]]
    except (ValueError, LookupError, TypeError, AttributeError):
        return None  # not every server lists its models
    if len(names) > 1 and not any(name.startswith(model.name) for name in names):
        return "warning", f"the server does not list {model.name!r}; try {closest(model.name, names) or names[0]!r}"
    return None
