import sys

from slug import slug

CASES = {"Release notes": "release-notes", "Hello, world!": "hello-world", "Café au lait": "cafe-au-lait"}

for title, expected in CASES.items():
    if slug(title) != expected:
        sys.exit(f"slug({title!r}) is {slug(title)!r}, not {expected!r}")
print(f"{len(CASES)} passed")
