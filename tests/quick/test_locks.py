import os
import re

import pytest

from holon.core.errors import HolonError
from holon.system.locks import slow_lock


def test_a_slow_lock_that_times_out_says_what_holds_it_up_and_what_to_do(tmp_path):
    """The lock belongs to an open file, so a second taker in this process is kept out as another process would be."""
    path, entered = tmp_path / "git.lock", []
    with slow_lock(path, 1, "committing"), pytest.raises(HolonError) as refusal, slow_lock(path, 0.05, "committing"):
        entered.append("while it was held")
    assert re.sub(r" \(.*?\)", "", str(refusal.value), count=1) == (
        f"process {os.getpid()} has been committing for over 0.05 s; "
        f"try again when it has finished, or end it (it holds {path})"
    )
    with slow_lock(path, 0.05, "committing"):
        entered.append("afterwards")
    assert entered == ["afterwards"]
