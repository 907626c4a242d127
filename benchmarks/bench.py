"""What the parts of one run share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from benchmarks import BenchError, homes
from benchmarks.holon import Holon
from benchmarks.model import Model
from benchmarks.peers import Hermes, Nanobot
from benchmarks.program import Program
from benchmarks.report import Outcome, Samples

P = TypeVar("P", bound=Program)
T = TypeVar("T")


@dataclass(frozen=True)
class Bench:
    venvs: Path
    scratch: Path
    model: Model
    with_peers: bool
    quick: bool
    most_agents: int
    _fleets: dict[int, Holon] = field(default_factory=dict)

    def repeats(self, full: int) -> int:
        return max(full // 5, 3) if self.quick else full

    def new(self, kind: type[P]) -> P:
        return kind(self.venvs, self.scratch, self.model)

    def peers(self) -> list[Program]:
        return [self.new(Nanobot), self.new(Hermes)] if self.with_peers else []

    def fleet(self, agents: int) -> Holon:
        """A settled home. The parts share it, since a large one is slow to build."""
        if agents not in self._fleets:
            self._fleets[agents] = homes.with_agents(self.new(Holon), agents)
        return self._fleets[agents]

    def side_by_side(self, measure: Callable[[Program], Samples]) -> tuple[dict[str, Outcome], dict[str, Outcome]]:
        """Holon's samples and the peers', each from a new home, with nothing else running."""
        ours: dict[str, Outcome] = {Holon.name: measure(self.new(Holon))}
        return ours, {peer.name: attempt(partial(measure, peer)) for peer in self.peers()}


def attempt(measure: Callable[[], T]) -> T | str:
    """The result, or why there is none."""
    try:
        return measure()
    except (BenchError, OSError) as error:
        return str(error)


def in_turns(measures: Mapping[str, Callable[[], float]], repeats: int) -> dict[str, Outcome]:
    """One sample of each in turn, so that a busy spell of the machine falls on all. The first round only warms up."""
    samples: dict[str, Samples] = {name: [] for name in measures}
    failures: dict[str, str] = {}
    for _ in range(1 + repeats):
        for name in [name for name in measures if name not in failures]:
            if isinstance(sample := attempt(measures[name]), str):
                failures[name] = sample
            else:
                samples[name].append(sample)
    return {name: failures.get(name) or samples[name][1:] for name in measures}
