"""Jobs, which keep one run's work apart from the rest of what an agent does."""

from msgspec import Struct

ASKING_FOR_RESULT = "schema"  # the source of the messages that give a job its schema


class Job(Struct, frozen=True, omit_defaults=True):
    """Work with turns and a wait of its own, to which whatever it starts reports back.

    It is one `holon run`, or one firing of a timer that has its own model or a fresh context.
    """

    id: str
    workspace: str = ""
    timer: str = ""
    model: str = ""
    fresh: bool = False
    verify: str = ""  # with this, the job is a WorkItem from its first turn on
    schema: str = ""  # a file in state/schemas/, which its last reply must fit

    @property
    def is_apart(self) -> bool:
        """Whether the agent's other messages are kept from it."""
        return bool(self.model or self.fresh or self.schema)
