"""Tickets. Each is a secret that goes out with one question or approval, and that an answer brings back."""

import os
import re

_LETTERS = "abcdefghijkmnpqrstuvwxyz23456789"  # 32, without those that are taken for each other
_TICKET = rf"(?i)\[?\bhq-([{_LETTERS}]{{12}})\b\]?:?"


def new_ticket() -> str:
    return "hq-" + "".join(_LETTERS[byte % len(_LETTERS)] for byte in os.urandom(12))


def ticket_in(text: str) -> str:
    """The last, since Holon puts its own after whatever a model has written."""
    found = re.findall(_TICKET, text)
    return f"hq-{found[-1].lower()}" if found else ""


def without_tickets(text: str) -> str:
    return re.sub(_TICKET, " ", text)  # with no space, the text on both sides might join into a ticket
