import pytest
from hypothesis import given
from hypothesis import strategies as st

from holon.core.sse import event_data


@given(
    st.lists(st.text("abc{}: é", min_size=1).map(str.strip).filter(bool)), st.sampled_from(["\n", "\r\n"]), st.data()
)
def test_events_survive_any_chunking(payloads, newline, data):
    stream = "".join(
        f": note{newline}event: x{newline}data: {payload}{newline}{newline}" for payload in payloads
    ).encode()
    cuts = sorted(data.draw(st.lists(st.integers(0, len(stream)))))
    chunks = [stream[start:end] for start, end in zip([0, *cuts], [*cuts, len(stream)], strict=True)]
    assert [event.decode() for event in event_data(chunks)] == payloads


@pytest.mark.parametrize(
    ("stream", "expected"),
    [
        (b"", []),
        (b"data: a\n\ndata:b\n\n", [b"a", b"b"]),
        (b"data: a\r\ndata:  b\r\n\r\n", [b"a\n b"]),
        (b"data: a\n: ping\nid: 1\ndata: b\n\n", [b"a\nb"]),
        (b": ping\n\nevent: x\n\ndata:\n\n", []),
        (b"data: data: a\n\n", [b"data: a"]),
        (b"data: whole\n\ndata: cut off\n", [b"whole"]),
    ],
)
def test_only_the_data_of_whole_events_comes_out(stream, expected):
    assert list(event_data([stream])) == expected


def test_an_event_comes_out_before_the_next_chunk_is_read():
    chunks = iter([b"data: a\n\n", b"data: b\n\n"])
    assert (next(event_data(chunks)), list(chunks)) == (b"a", [b"data: b\n\n"])
