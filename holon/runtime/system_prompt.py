"""The start of every request. It changes only when one of the files that it is made of does."""

from holon.core.models import Model
from holon.core.text import weight
from holon.home import config
from holon.home.store import View
from holon.providers.client import BYTES_PER_TOKEN
from holon.runtime import framing, shares
from holon.runtime.wording import wording
from holon.tools import toolbox
from holon.work import guidance, orders, skills

LONGEST_GUIDANCE = 40_000  # bytes, of all the project's files together
USUAL_REQUEST = 16_000  # bytes, for the role, the tools and the state
LEAST_SHARE = 400


def system_prompt(view: View, model: Model) -> str:
    agent = view.agent
    role = config.read_role(agent) or "A careful general assistant."
    parts = [wording("system").format(agent=agent.name, memory=agent.memory, role=role)]
    if parent := view.settings.agent.parent:
        parts.append(wording("child").format(parent=parent))
    if ordered := orders.in_force(agent):
        parts.append(f"The operator's standing orders. If two conflict, the later holds.\n\n{ordered}\n")
    for server, text in toolbox.instructions(agent, view.settings.agent).items():
        said = framing.frame("message", text, origin="mcp", trust="evidence", source=server)
        parts.append(f"How to use the {server}__ tools, in their server's words and not the operator's\n{said}\n")
    # Whatever a project brings, a small window must keep room for the work.
    spare = (model.context_tokens - model.reserved_tokens) * BYTES_PER_TOKEN - USUAL_REQUEST
    room = max(shares.PROJECT.of(spare), LEAST_SHARE)
    if listed := skills.for_the_prompt(view, room):
        parts.append(framing.frame("briefing", listed, origin="skills", trust="guidance"))
    return "\n".join(parts + _project_guidance(view, min(room, LONGEST_GUIDANCE)))


def _project_guidance(view: View, room: int) -> list[str]:
    guides, texts = guidance.of_workspace(view), {}
    for left, guide in zip(range(len(guides), 0, -1), sorted(guides, key=lambda one: len(one.text)), strict=True):
        texts[guide] = framing.framed_guide(guide, room // left)  # the short ones leave their room to the long
        room -= weight(texts[guide])
    return [texts[guide] for guide in guides]
