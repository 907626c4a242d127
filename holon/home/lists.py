"""Comparing two versions of a list, so that a file is changed only where its elements are."""

from typing import Any


def differences(old: list[Any], new: list[Any]) -> list[tuple[int, int, list[Any]]]:
    """The slices of `old` to replace to arrive at `new`, last first, so that earlier indexes stay good."""
    from difflib import SequenceMatcher

    matcher = SequenceMatcher(None, list(map(repr, old)), list(map(repr, new)), autojunk=False)
    return [
        (start, end, new[new_start:new_end])
        for tag, start, end, new_start, new_end in reversed(matcher.get_opcodes())
        if tag != "equal"
    ]
