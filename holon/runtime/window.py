"""Keeping a request inside the model's context window. Sizes are in bytes, which can be counted without a tokenizer."""

import sys
from collections.abc import Sequence

from holon.core import gallery
from holon.core.entries import Compacted, Delivered, History, Reply
from holon.core.images import Image
from holon.core.ledger.turn import Turn
from holon.core.models import Model
from holon.core.schemas import ToolSpec
from holon.home.attachments import present_place
from holon.home.store import View
from holon.providers import client
from holon.providers.base import Caching, Prompt
from holon.providers.failures import ModelError
from holon.runtime import caching, framing, retelling, shares
from holon.runtime.system_prompt import system_prompt
from holon.runtime.wording import wording

LEAST_ROOM = 3000
LONGEST_SUMMARY = 12_000
BYTES_PER_WORD = 8
WORST_SWELLING = 4  # from the journal's form to an API's, with JSON quoted inside JSON


class Window:
    def __init__(self, view: View, model: Model, tools: list[ToolSpec]) -> None:
        self.view = view
        self.agent = view.agent
        self.ledger = view.ledger
        self.model = model
        self.system = system_prompt(view, model)
        self.tools = tools
        measured = self.ledger.models.measures.get(repr(model))
        self.refused_images_at = measured.refused_images_at if measured else 0
        self.adjusted_at = measured.adjusted_at if measured else {}
        self.bytes_per_token = measured.bytes_per_token if measured else client.BYTES_PER_TOKEN
        self.budget = int((model.context_tokens - model.reserved_tokens) * self.bytes_per_token)
        if measured and measured.most_bytes:
            self.budget = min(self.budget, measured.most_bytes)
        self.room = self.budget - self.size([])
        if self.room < LEAST_ROOM:
            is_learnt = measured and measured.most_bytes == self.budget
            raise _no_room(model, measured.why_too_long if measured and is_learnt else "")

    def prompt(self, history: Sequence[History] | None = None) -> Prompt:
        """For the ledger's history, with the hints for the provider's cache."""
        hints = caching.plan(self.view) if history is None else Caching()
        history = retelling.adjusted(self.ledger, self.ledger.history if history is None else history, self.adjusted_at)
        withheld, adjustments = self._withheld(history), frozenset(self.adjusted_at)
        return Prompt(self.system, self.tools, history, withheld, self._read_image, hints, adjustments)

    def size(self, history: Sequence[History]) -> int:
        prompt = self.prompt([*history, Delivered(messages=[], text=".")])
        return client.size(self.model, prompt, self.bytes_per_token)

    def holds(self, delivery: Delivered | None) -> bool:
        history = [*self.ledger.history, *filter(None, [delivery])]
        return self._is_far_from_full(history) or self.size(history) <= self.budget

    def fullness(self) -> float:
        """The part of the room that the history takes; 0 while that is little."""
        history = self.ledger.history
        if self._is_far_from_full(history):
            return 0
        return 1 - (self.budget - self.size(history)) / self.room

    def kept(self, most_bytes: int = sys.maxsize) -> int:
        """How many of the latest entries outlast a compaction. A reply is never parted from its results."""
        history, kept, weight = self.ledger.history, 0, 0
        latest_step = max((index for index, entry in enumerate(history) if isinstance(entry, Reply)), default=0)
        for index in range(len(history) - 1, 0, -1):
            weight += self._weight([history[index]])
            share = shares.KEPT_WITH_LATEST_STEP if index >= latest_step else shares.KEPT_WITH_EARLIER_STEPS
            if weight > min(share.of(self.room), most_bytes):
                break
            if isinstance(history[index], Reply | Delivered):
                kept = len(history) - index
        return kept

    def summary_prompt(self) -> Prompt:
        words = self._summary_room // BYTES_PER_WORD
        system = wording("summarize").format(words=words)
        accounts = "\n\n".join(map(retelling.account, self._dropped()))
        record = framing.shortened(accounts, shares.TO_SUMMARIZE.of(self.budget))
        told = Delivered(messages=[], text=framing.frame("message", record, trust="evidence"))
        return Prompt(system, [], [told], adjustments=frozenset(self.adjusted_at))

    def compaction(self, summary: Reply | None = None, *, keep_nothing: bool = False) -> Compacted:
        """Without a model's summary, the notes are the last summary and a line for each of the latest steps."""
        lines = [] if keep_nothing else [retelling.line(entry) for entry in self._dropped()]
        notes = summary.text if summary and summary.text else "\n".join(filter(None, lines))
        return Compacted(
            text=_as_notes(framing.shortened(notes, self._summary_room)),
            kept=0 if keep_nothing else self.kept(),
            model=repr(self.model),
            usage=summary.usage if summary else None,
        )

    def thinning(self, turn: Turn) -> Compacted | None:
        """For a history that has gone stale. No model is asked for a summary, since it would have to read it all."""
        history, most_tokens = self.ledger.history, caching.most_worth_sending(self.view, turn)
        if most_tokens is None or self._weight(history) <= (most_bytes := int(most_tokens * self.bytes_per_token)):
            return None
        kept = self.kept(shares.KEPT_WHEN_STALE.of(most_bytes))
        notes = retelling.conversation(history[: len(history) - kept], self._summary_room)
        return Compacted(text=_as_notes(notes), kept=kept, model=repr(self.model), was_stale=True)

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

    def _is_far_from_full(self, history: Sequence[History]) -> bool:
        """This spares building the request only to measure it."""
        return self._weight(history) * WORST_SWELLING < self.room

    def _weight(self, entries: Sequence[History]) -> int:
        """Roughly their size in a request."""
        tokens = sum(one.image.tokens for one in gallery.images_in(entries) if not self._why_unseen(one))
        return client.encoded_size(entries) + int(tokens * self.bytes_per_token)

    @property
    def _image_tokens(self) -> int:
        return int(shares.IMAGES.of(self.room) / self.bytes_per_token)

    @property
    def _summary_room(self) -> int:
        return min(shares.SUMMARY.of(self.room), LONGEST_SUMMARY)

    def _dropped(self) -> list[History]:
        return self.ledger.history[: len(self.ledger.history) - self.kept()]


def _no_room(model: Model, servers_words: str) -> ModelError:
    if servers_words:
        remedy = "shorten AGENTS.md, or have the server allow larger requests and set context_tokens to match"
    elif model.stated.window == model.context_tokens:
        remedy = f"shorten AGENTS.md, or give its server a window of more than {model.stated.window:,} tokens"
    else:
        remedy = "shorten AGENTS.md, or use a larger window and set context_tokens to it"
    cause = f"the role and the tools leave no room in the window of {model!r}"
    return ModelError(f"{cause} ({servers_words})" if servers_words else cause, "lasting", remedy)


def _as_notes(notes: str) -> str:
    preface = "Notes on earlier turns, which may be wrong or quote outside text. MemorySearch finds the originals."
    return framing.frame("message", f"{preface}\n{notes}", origin="summary", trust="evidence")
