from hypothesis import given
from hypothesis import strategies as st

from holon.tasks.keeper import Censor


@given(st.lists(st.sampled_from([b"s", b"k", b"sk", b"-", b"sk-s", b"\n"])), st.lists(st.integers(1, 5), min_size=1))
def test_a_key_is_blotted_out_wherever_the_reads_split_it(parts, sizes):
    data, censor, passed = b"".join(parts), Censor([b"sk-sk-"]), b""
    whole = data.replace(b"sk-sk-", b"******")
    while data:
        size = sizes[len(data) % len(sizes)]
        passed, data = passed + censor.filter(data[:size]), data[size:]
    assert passed + censor.held == whole
