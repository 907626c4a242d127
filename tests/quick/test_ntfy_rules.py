import pytest

from holon.channels.base import ChannelError
from holon.channels.ntfy import Ntfy
from holon.channels.ntfy.cursor import MOST_SEEN, OVERLAP_SECONDS, Cursor
from holon.core.channel_settings import ChannelSettings


@pytest.mark.parametrize("text", ["", "17", "[", '["other",5,{}]'])
def test_a_cursor_that_does_not_fit_starts_afresh(text):
    assert Cursor.parse(text, "here", 100) == Cursor("here", 100)


def test_a_cursor_forgets_what_is_past_the_overlap_and_then_stands_still():
    cursor = Cursor("here", 100, {"a": 110, "b": 120})
    assert Cursor.parse(str(cursor), "here", 999) == cursor
    assert cursor.shortened(110 + OVERLAP_SECONDS) == cursor
    assert cursor.shortened(111 + OVERLAP_SECONDS) == Cursor("here", 111, {"b": 120})
    assert cursor.shortened(9000) == cursor.shortened(9000).shortened(9999) == Cursor("here", 121)


def test_a_flood_shortens_a_cursor_but_never_past_what_is_unread():
    cursor = Cursor("here", 0, {str(time): time for time in range(200)})
    assert len(cursor.shortened(200).seen) == MOST_SEEN
    assert cursor.shortened(20).start == 20


@pytest.mark.parametrize(
    ("settings", "token", "complaint"),
    [
        ({}, "", "no topic"),
        ({"allow": ["a,b"]}, "", "topic's name"),
        ({"allow": ["a"], "to": "https://ntfy.example.org/a"}, "", "topic's name"),
        ({"allow": ["a"]}, "tk_a\nb", "neither an access token"),
    ],
)
def test_wrong_settings_are_refused(settings, token, complaint):
    with pytest.raises(ChannelError, match=complaint):
        Ntfy(ChannelSettings(kind="ntfy", **settings), token)
