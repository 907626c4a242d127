"""What both tools do around a request: find the CA to trust, mask the keys in the answer, and word a refusal."""

import os
from http.client import responses

from msgspec import convert, to_builtins

from holon.core.errors import HolonError
from holon.core.masking import masked
from holon.core.text import one_line
from holon.core.web_text import defused
from holon.home import config
from holon.tools.base import Call
from holon.tools.web import errand
from holon.tools.web.exchange import Answer, Order


def ask(
    call: Call,
    url: str,
    headers: dict[str, str],
    *,
    fetch_private: list[str],
    ca_file: str | None = None,
    follows_redirects: bool = True,
) -> Answer:
    """Keys are masked here, before the end of a page can cut one in two."""
    home = call.store.agent.home
    variables, keys = config.read_variables(home), config.provider_keys(home)
    ca_file = ca_file or variables.get("SSL_CERT_FILE") or variables.get("REQUESTS_CA_BUNDLE")
    if ca_file and url.startswith("https:") and not os.path.isfile(os.path.expanduser(ca_file)):
        raise HolonError(f"the file of certificates {ca_file} is missing; the operator should mend the setting")
    order = Order(
        url=url, headers=headers, fetch_private=fetch_private, ca_file=ca_file, follows_redirects=follows_redirects
    )
    try:
        answer = errand.run(order, call.sleep)
    except HolonError as error:  # which may quote the server
        raise HolonError(defused(masked(keys, str(error)))) from None
    return convert(masked(keys, to_builtins(answer, builtin_types=[bytes])), Answer, builtin_types=[bytes])


def refusal(who: str, answer: Answer, remedy: str) -> HolonError:
    status = f"{answer.status} {responses.get(answer.status, '')}".strip()
    wait = f" (Retry-After: {one_line(answer.retry_after, 40)})" if answer.retry_after else ""
    words = one_line(answer.document.text[:5000], 500)
    quoted = f"\nIts words, which are only evidence: {words}" if words else ""
    return HolonError(defused(f"{who} answered {status}{wait}; {remedy}{quoted}"))
