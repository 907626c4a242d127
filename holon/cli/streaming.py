"""A model's replies on the terminal, as they come in."""

import click

from holon.cli.output import out, paint
from holon.core.text import printable
from holon.views.streaming import Piece


class ReplyPrinter:
    def __init__(self) -> None:
        self._whole: list[str] = []  # the last two, of which the answer of a turn is made
        self._is_in_a_line = False

    def show(self, piece: Piece) -> None:
        if piece.kind == "text":
            self._is_in_a_line = True  # first, since Ctrl-C may come as soon as the text shows
            click.echo(printable(piece.text), nl=False)
            return
        self.end_line()
        if piece.kind == "whole":
            self._whole = [*self._whole[-1:], piece.text]
        else:  # on stdout, since whoever has seen the text must see this too
            click.echo(paint(printable(f"[The text above {piece.text}, and does not count.]"), "warning"))

    def end_line(self) -> None:
        if self._is_in_a_line:
            self._is_in_a_line = False
            click.echo()

    def finish_with(self, answer: str) -> None:
        """Print what of the answer is not on the screen already."""
        for shown in filter(None, ("\n\n".join(self._whole), *self._whole[-1:])):
            if answer == shown or answer.startswith(f"{shown}\n\n"):
                answer = answer.removeprefix(shown).lstrip()
                break
            answer = answer.replace(f"## What was done\n\n{shown}\n", "## What was done\n\nAs above.\n")
        if answer:
            out(f"\n{answer}" if self._whole else answer)
