"""Waiting for a task to end."""

from msgspec.structs import replace

from holon.core.entries import Message
from holon.core.errors import NotFoundError
from holon.core.items import Wait
from holon.home.store import Change, View
from holon.work import tasks
from holon.work.waits.kind import Kind, Waiting, unknown_resource


class TaskResult(Kind):
    def prepare(self, change: Change, waiting: Waiting) -> Wait:
        name = waiting.wait.resource
        if name not in change.ledger.tasks:
            try:
                name = tasks.find(change.agent, name)
            except NotFoundError:
                raise unknown_resource(change, waiting.wait, "task", "ExecCommand") from None
        tasks.report_if_ended(change, name)
        return replace(waiting.wait, resource=name)

    def why_over(self, view: View, waiting: Waiting) -> str | None:
        name = waiting.wait.resource
        if name in view.ledger.tasks:
            return None
        is_known = name and (view.agent.tasks / name).is_dir()
        return f"task {name} has ended" if is_known else f"task {name} is not known on this machine"

    def is_released_by(self, message: Message, waiting: Waiting) -> bool:
        """The operator's message is the denial of a command that awaited approval."""
        return message.origin in ("task", "operator") and message.source == waiting.wait.resource
