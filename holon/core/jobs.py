from msgspec import Struct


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

    @property
    def is_apart(self) -> bool:
        """Whether the agent's other messages are kept from it."""
        return bool(self.model or self.fresh)
