from typing import Any


def differences(old: list[Any], new: list[Any]) -> list[tuple[int, int, list[Any]]]:
    """The slices of `old` to replace to arrive at `new`, last first, so that earlier indexes stay good."""
    from difflib import SequenceMatcher

    matcher = SequenceMatcher(None, [repr(element) for element in old], [repr(element) for element in new], False)
    return [
        (start, end, new[new_start:new_end])
        for tag, start, end, new_start, new_end in reversed(matcher.get_opcodes())
        if tag != "equal"
    ]
