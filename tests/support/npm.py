"""Programs from npm, which `.ci/npm-tools` installs."""

import os
import shutil
import sys
from pathlib import Path

import pytest

BIN = Path(sys.prefix) / "npm" / "node_modules" / ".bin"
NODE = shutil.which("node")  # looked for before a test empties the environment


def require(program):
    if not (NODE and (BIN / program).exists()):
        pytest.skip(f"{program} is not installed; install Node.js, and run .ci/npm-tools")


def put_on_path(holon, program):
    require(program)
    folder = Path(holon.env["PATH"].split(os.pathsep)[0])
    (folder / program).symlink_to(BIN / program)
    (folder / "node").symlink_to(NODE)
