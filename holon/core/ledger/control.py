"""Whether the agent may run: the operator stops it, and trouble parks it."""

from holon.core import entries as e
from holon.core.ledger.parts import Part


class Control(Part):
    stopped: bool = False
    stopped_with_parent: bool = False
    stopped_by_file: bool = False
    parked: e.Parked | None = None

    @property
    def is_halted(self) -> bool:
        return self.stopped or self.parked is not None


def fold(control: Control, entry: e.Entry) -> None:
    match entry:
        case e.Parked():
            control.parked = entry
        case e.Stopped():
            control.stopped, control.stopped_with_parent = True, entry.with_parent
            control.stopped_by_file = entry.by_file
        case e.Started():
            control.stopped = control.stopped_with_parent = control.stopped_by_file = False
            control.parked = None
