import pytest

from holon.core.replies import has_no_news
from holon.providers.leftovers import answer_in, start_of_answer


@pytest.mark.parametrize(
    "text",
    [
        "<think>Three and four.</think>Seven.",
        "\n<think>\n\n</think>\n\nSeven.",
        "<thought>One</thought><thought>Two</thought>Seven.",
        "Three and four.\n</think>\n\nSeven.",
        "[THINK]Hm[/THINK]Seven.",
        "◁think▷Hm◁/think▷Seven.",
        "<|channel|>analysis<|message|>Hm<|end|><|start|>assistant<|channel|>final<|message|>Seven.<|return|>",
        "<|channel>thought\nHm<channel|>Seven.<turn|>",
        "Seven.<|im_end|>\n",
        "<think>I could write <tool_call>{}</tool_call></think>Seven.",
    ],
)
def test_only_the_answer_is_left(text):
    assert answer_in(text) == ("Seven.", False)


def test_reasoning_that_never_ends_is_no_answer():
    assert answer_in("<think>Three and") == ("", False)


@pytest.mark.parametrize(
    "call",
    [
        '<tool_call>\n{"name": "ReadFile"}\n</tool_call>',
        "<function=ReadFile><parameter=path>a</parameter></function>",
        '[TOOL_CALLS]ReadFile{"path": "a"}',
        "<\uff5cDSML\uff5ctool_calls>x</\uff5cDSML\uff5ctool_calls>",
    ],
)
def test_a_call_in_the_text_is_no_answer(call):
    assert answer_in(f"Looking.\n{call}") == ("Looking.", True)


@pytest.mark.parametrize(
    "text",
    [
        "The model wraps it in <think>…</think> tags.",
        "Strip everything up to `</think>`.",
        "The log ends in </think> every time.",
        "Like so:\n```\n</think>\n<tool_call>{}</tool_call>\n```",
        "It ends with <|im_end|>, as a rule.",
        "It sends <tool_call>{…}</tool_call> as text.",
    ],
)
def test_an_answer_about_such_tags_stays_whole(text):
    assert answer_in(text) == (text, False)


@pytest.mark.parametrize("text", ["NO_NEWS", "no_news.", "`NO_NEWS`", "**NO\\_NEWS**", "Still 41%.\n\nNO_NEWS\n"])
def test_the_word_for_silence(text):
    assert has_no_news(text, may_remark=True)


@pytest.mark.parametrize(
    "text",
    [
        "No news.",
        "NO_NEWS, but the disk is full",
        "NO_NEWS\nThe disk is full.",
        "Disk: full.\nMail: none.\nNO_NEWS",
        "Disk is full. Mail:\nNO_NEWS",
    ],
)
def test_other_words_are_no_silence(text):
    assert not has_no_news(text, may_remark=True)


@pytest.mark.parametrize(
    ("unfinished", "start"),
    [("<th", ""), ("<think>Hm", ""), ("<think>Hm</think>\n", ""), ("<think>Hm</think> So ", "So "), ("<b>", "<b>")],
)
def test_a_stream_starts_after_the_reasoning(unfinished, start):
    assert start_of_answer(unfinished) == start
