"""The briefs of finished WorkItems."""

from holon.core.briefs import outcome_of
from holon.core.items import Outcome
from holon.core.text import decode
from holon.home.layout import Agent, scan
from holon.views.base import Info


class BriefInfo(Info, kw_only=True):
    id: str
    outcome: Outcome
    text: str


def all_briefs(agent: Agent) -> list[BriefInfo]:
    paths = sorted(agent.briefs / entry.name for entry in scan(agent.briefs) if entry.name.endswith(".md"))
    texts = {path.stem: decode(path.read_bytes()) for path in paths if path.is_file()}
    return [BriefInfo(id=name, outcome=outcome_of(text), text=text) for name, text in texts.items()]
