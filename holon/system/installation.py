"""Telling one installed Holon from another, or from what an upgrade has left in its place."""

import os
import zlib

PACKAGE = os.path.dirname(os.path.dirname(__file__))


def stamp() -> int:
    """Changes with any module or prompt. A version number would miss a `git pull` under an editable install."""
    found = []
    for folder, subfolders, names in os.walk(os.path.realpath(PACKAGE)):
        subfolders[:] = [name for name in subfolders if name != "__pycache__"]
        found += [_stamp_of(f"{folder}/{name}") for name in names if name.endswith((".py", ".md"))]
    return zlib.crc32(ascii(sorted(found)).encode())


def quick_stamp() -> str:
    """Of one file, which every installer writes anew."""
    return _stamp_of(f"{PACKAGE}/__init__.py")


def _stamp_of(path: str) -> str:
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{path} {status.st_size} {status.st_mtime_ns}"
