"""The roles in which a task runs, and all that differs between them."""

from typing import Literal, NamedTuple

RoleName = Literal["task", "child", "verify", "engine", "check", "until", "callback", "hook"]


class Role(NamedTuple):
    is_the_agents: bool = False  # it is listed among the agent's tasks, and its end is a cause for a wake
    is_reported: bool = False  # its result comes as a message
    has_keeper: bool = True
    has_own_ending: bool = False  # the code that started it deals with its result, unless it was stopped
    repeats: bool = False  # it is one run of a check; see `work/checks.py`
    is_queued: bool = False  # one run may follow another for hours, so no runner stays for even a quick one
    speaks_as_operator: bool = False  # when it runs `holon`


ROLES: dict[RoleName, Role] = {
    "task": Role(is_the_agents=True, is_reported=True),  # a command of the agent's or the operator's
    "child": Role(is_the_agents=True, is_reported=True, has_keeper=False),  # another agent; see `work/children.py`
    "verify": Role(is_the_agents=True),  # a WorkItem's check; see `work/verification.py`
    "engine": Role(),  # the program that takes a turn, which the turn itself waits for
    "check": Role(has_own_ending=True, repeats=True),  # a timer's
    "until": Role(has_own_ending=True, repeats=True),  # a wait's
    "callback": Role(has_own_ending=True, repeats=True, is_queued=True),  # a callback's
    "hook": Role(has_own_ending=True, speaks_as_operator=True),
}
