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
