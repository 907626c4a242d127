"""Keeping a request inside the model's context window. Sizes are in bytes, which can be counted without a tokenizer."""

from collections.abc import Sequence

from holon.core import gallery
from holon.core.entries import Compacted, Delivered, History, Reply
from holon.core.errors import HolonError
from holon.core.images import Image
from holon.core.models import Model
from holon.core.narration import narrate
from holon.core.schemas import ToolSpec
from holon.core.text import one_line
from holon.home.attachments import present_place
from holon.home.store import View
from holon.providers import client
from holon.providers.base import Prompt
from holon.runtime import framing, shares
from holon.runtime.system_prompt import system_prompt
from holon.runtime.wording import wording

LEAST_ROOM = 3000
LONGEST_SUMMARY = 12_000
BYTES_PER_WORD = 8
WORST_SWELLING = 4  # from the journal's form to an API's, with JSON quoted inside JSON


class Window:
    def __init__(self, view: View, model: Model, tools: list[ToolSpec]) -> None:
        self.agent = view.agent
        self.ledger = view.ledger
        self.model = model
        self.system = system_prompt(view, model)
        self.tools = tools
        measured = self.ledger.models.measures.get(repr(model))
        self.refused_images_at = measured.refused_images_at if measured else 0
        self.bytes_per_token = measured.bytes_per_token if measured else client.BYTES_PER_TOKEN
        self.budget = int((model.context_tokens - model.reserved_tokens) * self.bytes_per_token)
        if measured and measured.most_bytes:
            self.budget = min(self.budget, measured.most_bytes)
        self.room = self.budget - self.size([])
        if self.room < LEAST_ROOM:
            raise HolonError(
                f"the role and the tools leave no room in the window of {model!r}; "
                "shorten AGENTS.md, or use a larger window and set context_tokens to it"
            )

    def prompt(self, history: Sequence[History] | None = None) -> Prompt:
        history = self.ledger.history if history is None else history
        return Prompt(self.system, self.tools, history, self._withheld(history), self._read_image)

    def size(self, history: Sequence[History]) -> int:
        prompt = self.prompt([*history, Delivered(messages=[], text=".")])
        return client.size(self.model, prompt, self.bytes_per_token)

    def holds(self, delivery: Delivered | None) -> bool:
        history = [*self.ledger.history, *filter(None, [delivery])]
        is_far_from_full = self._weight(history) * WORST_SWELLING < self.room  # spares building the request twice
        return is_far_from_full or self.size(history) <= self.budget

    def fullness(self) -> float:
        """The part of the room that the history takes; 0 while that is little."""
        history = self.ledger.history
        if self._weight(history) * WORST_SWELLING < self.room:
            return 0
        return 1 - (self.budget - self.size(history)) / self.room

    def kept(self) -> int:
        """How many of the latest entries outlast a compaction. A reply is never parted from its results."""
        history, kept, weight = self.ledger.history, 0, 0
        latest_step = max((index for index, entry in enumerate(history) if isinstance(entry, Reply)), default=0)
        for index in range(len(history) - 1, 0, -1):
            weight += self._weight([history[index]])
            share = shares.KEPT_WITH_LATEST_STEP if index >= latest_step else shares.KEPT_WITH_EARLIER_STEPS
            if weight > share.of(self.room):
                break
            if isinstance(history[index], Reply | Delivered):
                kept = len(history) - index
        return kept

    def summary_prompt(self) -> Prompt:
        words = self._summary_room // BYTES_PER_WORD
        system = wording("summarize").format(words=words)
        record = framing.shortened("\n\n".join(map(_account, self._dropped())), self.budget * 3 // 4)
        return Prompt(system, [], [Delivered(messages=[], text=framing.frame("message", record, trust="evidence"))])

    def compaction(self, summary: Reply | None = None, *, keep_nothing: bool = False) -> Compacted:
        """Without a model's summary, the notes are the last summary and a line for each of the latest steps."""
        lines = [] if keep_nothing else [_line(entry) for entry in self._dropped()]
        notes = summary.text if summary and summary.text else "\n".join(filter(None, lines))
        notes = framing.shortened(notes, self._summary_room)
        preface = "Notes on earlier turns, which may be wrong or quote outside text. MemorySearch finds the originals."
        return Compacted(
            text=framing.frame("message", f"{preface}\n{notes}", origin="summary", trust="evidence"),
            kept=0 if keep_nothing else self.kept(),
            model=repr(self.model),
            usage=summary.usage if summary else None,
        )

    def _withheld(self, history: Sequence[History]) -> dict[tuple[int, str], str]:
        images = gallery.images_in(history)
        reasons = {one: reason for one in images if (reason := self._why_unseen(one))}
        if seen := [one for one in images if one not in reasons]:
            for one in gallery.crowded_out(seen, self._image_tokens):
                reasons[one] = "newer images have taken its room; ReadFile shows it again"
        return {(one.seq, one.image.path): reason for one, reason in reasons.items()}

    def _why_unseen(self, placed: gallery.Placed) -> str:
        if not self.model.vision:
            return "this model cannot see images; say so if it matters, and do not guess what it shows"
        if 0 < placed.seq < self.refused_images_at:
            return "the server refused a request that held it; say so if it matters, and do not guess what it shows"
        if placed.image.tokens > self._image_tokens:
            return "it is too large for this model's window; scale it down with a command"
        return "" if present_place(self.agent, placed.image.path).exists() else "it is no longer kept"

    def _read_image(self, image: Image) -> bytes:
        return present_place(self.agent, image.path).read_bytes()

    def _weight(self, entries: Sequence[History]) -> int:
        """Roughly their size in a request."""
        tokens = sum(one.image.tokens for one in gallery.images_in(entries) if not self._why_unseen(one))
        return client.weight(entries) + int(tokens * self.bytes_per_token)

    @property
    def _image_tokens(self) -> int:
        return int(shares.IMAGES.of(self.room) / self.bytes_per_token)

    @property
    def _summary_room(self) -> int:
        return min(shares.SUMMARY.of(self.room), LONGEST_SUMMARY)

    def _dropped(self) -> list[History]:
        return self.ledger.history[: len(self.ledger.history) - self.kept()]


def _account(entry: History) -> str:
    return entry.text if isinstance(entry, Delivered) else ": ".join(narrate(entry) or ())


def _line(entry: History) -> str:
    if not isinstance(entry, Delivered):
        return one_line(_account(entry), 200)
    if not entry.seq:  # the last summary
        return "\n".join(entry.text.split("\n")[2:-1])
    return one_line(entry.text.partition("</state>")[2], 400)
