from typing import Annotated, Literal

from holon.core.records import Values
from holon.home.store import Change
from holon.tools.base import Call, Tool
from holon.work import children


class SpawnAgent(Tool, frozen=True, kw_only=True):
    """Hand a separate job to a new agent, on your budget. Its brief comes as its task's result."""

    changes_files = True

    initial_message: Annotated[str, "the whole job: it sees nothing of yours"]
    template: str = "default"
    workspace_mode: Literal["shared", "worktree"] = "shared"
    verify: Annotated[str, "a command that its work must pass"] = ""

    def run(self, call: Call) -> Values:
        result = call.once(self.change)
        children.tend(call.store)
        return result

    def change(self, change: Change) -> Values:
        name = children.spawn(change, self.initial_message, self.template, self.workspace_mode, self.verify).id
        return {"task_id": name, "agent_id": name}
