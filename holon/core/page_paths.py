"""Where things are on the web page, from its root. The page's own links and those sent to channels agree."""

from urllib.parse import quote

from holon.core.letters import Letter

ROOT = "/ui/"


def of_agent(agent: str, *parts: str) -> str:
    return "/".join(quote(part, safe="") for part in ("agents", agent, *parts))


def of_letter(letter: Letter) -> str:
    if letter.kind == "brief":
        return of_agent(letter.agent, "items", letter.work_item)
    return of_agent(letter.agent, "notices", letter.notice) if letter.notice else of_agent(letter.agent)
