"""Which entries of the journal become which steps of a trajectory."""

from holon.core import entries as e
from holon.views.trajectory import steps_of, totals_of


def message(name, origin="operator"):
    return e.Message(id=name, origin=origin, text=name)


def outline(*entries):
    return [(step.source, step.message) for step in steps_of(entries)]


def test_a_message_stands_where_the_model_saw_it():
    calling = e.Reply(model="m", text="looking", calls=[e.ToolCall("c", "ListTasks")])
    result = e.ToolResult(call="c", name="ListTasks", result={})
    entries = [message("late"), calling, message("unread"), result, e.Delivered(messages=["late"], text="framed")]
    assert outline(*entries) == [("agent", "looking"), ("user", "framed")]
    assert steps_of(entries)[0].observation.results[0].source_call_id == "c"


def test_only_the_operator_is_the_user():
    for origin, source in {"operator": "user", "edit": "user", "callback": "system", "agent": "system"}.items():
        assert outline(message("hi", origin), e.Delivered(messages=["hi"])) == [(source, "hi")]


def test_the_end_of_a_turn_is_a_step_only_if_a_program_took_it():
    by_model = [e.TurnStarted(), e.Reply(model="m", text="one"), e.TurnEnded(reply="one")]
    by_program = [e.TurnStarted(), e.TurnEnded(reply="two")]
    assert outline(*by_model, *by_program, e.TurnStarted(), e.TurnEnded()) == [("agent", "one"), ("agent", "two")]


def test_a_result_with_no_call_is_left_out():
    stray = e.ToolResult(call="other", name="ListTasks", result={})
    assert [step.observation for step in steps_of([stray, e.Reply(model="m"), stray])] == [None]


def test_the_totals_count_summaries_and_requests_that_brought_no_reply():
    usage = e.Usage(input=100, output=10, cached=50, cost=0.25)
    charged = [e.Reply(model="m", usage=usage), e.Compacted(text="", kept=0, usage=usage)]
    steps = steps_of([*charged, e.Unanswered(model="m", usage=usage), e.Compacted(text="", kept=0)])
    assert totals_of(steps) == {
        "total_prompt_tokens": 300,
        "total_completion_tokens": 30,
        "total_cached_tokens": 150,
        "total_cost_usd": 0.75,
        "total_steps": 4,
    }
    assert [step.source for step in steps if step.metrics] == ["agent"]
