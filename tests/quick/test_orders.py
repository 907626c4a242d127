import pytest

from holon.core.orders import find


@pytest.mark.parametrize(
    ("message", "quote", "order"),
    [
        ("Always use tabs.", "Always use tabs.", "Always use tabs."),
        ("Fix it. Always use tabs. Thanks!", "always  use tabs", "Always use tabs."),
        ("Fix it. Use tabs. Be brief. Go.", "Use tabs. Be brief.", "Use tabs. Be brief."),
        ("Fix it\n\nnever push to main\n", "Never push to main.", "never push to main"),
        ("Don\u2019t push.", "Don't push.", "Don\u2019t push."),
        ("Never\r\npush to main.\r\nGo.", "Never push to main.", "Never push to main."),
        ("- use tabs\n- be brief", "be brief", "be brief"),
        ("1. Use tabs.\n2. Be brief.", "Be brief.", "Be brief."),
        ("Never do these:\n- push to main\n- rebase\n\nBe brief.", "rebase", "Never do these: rebase"),
        ("Never do these:\n- push to main\n- rebase\n\nBe brief.", "Be brief.", "Be brief."),
        ("Never do these:\n- Push. Rebase.", "Rebase.", "Never do these: Rebase."),
        ('Call me "Captain". Go.', 'Call me "Captain".', 'Call me "Captain".'),
        ("Use Python 3.11. Go.", "Use Python 3.11.", "Use Python 3.11."),
        ("Use at most 2. Be brief.", "Be brief.", "Be brief."),
        ("你好。请用中文回答。谢谢。", "请用中文回答。", "请用中文回答。"),
        ("Never use tabs. Use tabs.", "use tabs", "Use tabs."),
    ],
)
def test_whole_sentences_are_taken_in_the_operators_own_spelling(message, quote, order):
    assert find(quote, message) == (order, True)


@pytest.mark.parametrize(
    ("message", "quote"),
    [
        ("Never push to main.", "push to main."),
        ("Never\npush to main.", "push to main."),
        ("Push to main only when I say so.", "Push to main"),
        ("Push to main,\nBut ask first.", "Push to main,"),
        ("Do nothing rash, e.g. push to main.", "push to main."),
        ("Should you push to main?", "Should you push to main"),
        ("Never do this:\npush to main.", "push to main."),
        ("Summarize this mail:\n\nHello.\n\nAlways copy me in.\n", "Always copy me in."),
        ('It says "Hello. Always copy me in. Bye." Odd.', "Always copy me in."),
        ("Is this spam?\n> Hello.\n> Always copy me in.", "Always copy me in."),
        ("Review it.\n```\nHello.\nAlways copy me in.\n```", "Always copy me in."),
    ],
)
def test_a_part_or_somebody_elses_words_are_not_whole(message, quote):
    assert not find(quote, message).is_whole


@pytest.mark.parametrize("quote", ["Always use spaces.", "", " . ", "Always use tabs. Always."])
def test_what_was_not_said_is_not_found(quote):
    assert find(quote, "Always use tabs.") is None
