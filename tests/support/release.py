"""An installation that holds the first release until it is upgraded in place.

The archive is there because a checkout may have no history. It was made once, and is never made again:

    git archive 1bd3202 holon templates units | xz -9e
"""

import shutil
import sys
import tarfile
import venv
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
FIRST_RELEASE = REPOSITORY / "tests/release-1bd3202.tar.xz"
BUNDLED = ("templates", "units")  # a wheel has them inside the package


class Installation:
    def __init__(self, folder):
        venv.create(folder, symlinks=True)
        [packages] = folder.glob("lib/python*/site-packages")
        libraries = [path for path in sys.path if path.endswith("site-packages")]
        (packages / "libraries.pth").write_text("\n".join(libraries))
        self.package = packages / "holon"
        self.program = folder / "bin/holon"
        self.program.write_text(f"#!{folder}/bin/python\nfrom holon.__main__ import main\nmain()\n")
        self.program.chmod(0o755)

        with tarfile.open(FIRST_RELEASE) as files:
            files.extractall(folder / "source", filter="data")
        self._install(folder / "source", "released")

    def upgrade(self):
        self._install(REPOSITORY, "upgraded")

    def _install(self, source, version):
        """By turning a link, since a running Python would write its caches into a folder that is being replaced."""
        copy = self.program.parents[1] / version
        shutil.copytree(source / "holon", copy, ignore=shutil.ignore_patterns("*.pyc.*"))  # caches being written
        for name in BUNDLED:
            shutil.copytree(source / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
        (link := self.package.with_name("link")).symlink_to(copy)
        link.replace(self.package)
