"""Programs from npm, which `.ci/npm-tools` installs."""

import os
import shutil
import sys
from pathlib import Path

from support import services

BIN = Path(sys.prefix) / "npm" / "node_modules" / ".bin"
NODE = shutil.which("node")  # looked for before a test empties the environment


def require(program):
    services.require(NODE and (BIN / program).exists(), f"{program}: install Node.js, and run .ci/npm-tools")


def put_on_path(holon, program):
    require(program)
    folder = Path(holon.env["PATH"].split(os.pathsep)[0])
    (folder / program).symlink_to(BIN / program)
    (folder / "node").symlink_to(NODE)
