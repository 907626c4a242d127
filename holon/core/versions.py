"""The versions of what a home stores. `home/formats.py` checks and migrates a home."""

FIRST_FORMAT, FORMAT = 1, 2
