"""WebSearch: a query to the service that config.toml names."""

from holon.core.errors import HolonError, InvalidError
from holon.core.records import Values
from holon.core.search import remedy_for, results_in, service_of
from holon.core.text import start_that_fits, weight
from holon.core.web_addresses import target_of
from holon.core.web_text import defused
from holon.home import config
from holon.home.layout import tilde
from holon.tools.base import Call
from holon.tools.web import asking

LONGEST_QUERY = 400  # Brave's limit


def search(call: Call, query: str) -> Values:
    call.actor.require_may_change(call.store.agent.name)  # or one agent could borrow another's permissions
    home = call.store.agent.home
    if not (settings := config.read_home_config(home).search):
        raise HolonError("no search service is set up; the operator can name one under [search] in config.toml")
    if not 0 < len(query := " ".join(query.split())) <= LONGEST_QUERY:
        raise InvalidError(f"query is empty or has over {LONGEST_QUERY} characters; give a few words")
    service = service_of(settings, config.read_variables(home), tilde(home.path))
    target = target_of(service.url_for(query))
    answer = asking.ask(
        call,
        target.url,
        {"Accept": "application/json", **service.headers},
        fetch_private=[target.host_and_port],  # the operator has named it
        ca_file=settings.ca_file,
        follows_redirects=False,  # the key is for this host alone
    )
    if answer.status != 200:
        raise asking.refusal("the search service", answer, remedy_for(service.kind, answer.status))
    try:
        results = [defused(result) for result in results_in(service.kind, answer.document.text)]
    except HolonError as error:  # which may quote the service
        raise HolonError(defused(str(error))) from None
    while len(results) > 1 and weight("\n\n".join(results)) > call.text_room:
        results.pop()
    content = start_that_fits("\n\n".join(results), call.text_room) or "Nothing was found. Try other words."
    return {"trust": "evidence", "results": len(results), "content": content}
