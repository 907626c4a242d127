import os
import subprocess

import pytest

WAYS = {
    "subprocess.Popen": lambda: subprocess.run(["true"]),
    "os.system": lambda: os.system("true"),
    "os.posix_spawn": lambda: os.posix_spawnp("true", ["true"], {}),
    "os.fork": lambda: os.fork() or os._exit(0),
}


@pytest.mark.parametrize("event", WAYS)
def test_starting_a_process_here_fails(guard, event):
    with pytest.raises(pytest.fail.Exception, match="belongs outside tests/quick"):
        WAYS[event]()
    assert guard.refused == [event]
    guard.refused.clear()
