import pytest

from holon.core.sse import event_data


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
