import pytest

from holon.core.actors import OPERATOR, RUNTIME, Actor, actor_in
from holon.core.errors import HolonError

MAIN = Actor("agent", "main")


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({}, OPERATOR),
        ({"HOLON_CALLER": ""}, OPERATOR),
        ({"HOLON_AGENT": "main"}, OPERATOR),
        ({"HOLON_CALLER": "main", "HOLON_AGENT": "other"}, MAIN),
        ({"HOLON_CALLER": "operator"}, Actor("agent", "operator")),
    ],
)
def test_the_environment_says_who_acts(environment, expected):
    assert actor_in(environment) == expected


def refusal(check, argument):
    try:
        check(argument)
    except HolonError as error:
        return str(error)
    return None


@pytest.mark.parametrize(
    ("actor", "expected"),
    [
        (OPERATOR, None),
        (RUNTIME, None),
        (MAIN, "only the operator can approve, and this was run by agent 'main'; ask with WaitFor"),
    ],
)
def test_an_agent_may_not_act_as_the_operator(actor, expected):
    assert refusal(actor.require_operator, "approve") == expected


@pytest.mark.parametrize(
    ("actor", "agent", "may"),
    [(OPERATOR, "main", True), (RUNTIME, "main", True), (MAIN, "main", True), (MAIN, "main-2", False)],
)
def test_an_agent_may_change_only_itself(actor, agent, may):
    assert (refusal(actor.require_may_change, agent) is None) == may
