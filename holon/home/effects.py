"""Carrying out a journal entry on the files. Each of these is safe to do again after a crash."""

import msgspec

from holon.core import entries as e
from holon.core.timers import Timer
from holon.home import documents, standing_orders
from holon.home.folders import Folder, ItemFolder
from holon.home.layout import Agent
from holon.system import durable

STOP_FILE = b"This agent is stopped, here and in every clone. `holon agent start` lets it go on.\n"


def carry_out(effect: e.Effect, agent: Agent, items: ItemFolder, timers: Folder[Timer]) -> None:
    match effect:
        case e.Created() | e.Changed():
            folder = items if effect.kind == "work_item" else timers
            path = folder.path(effect.id)
            if isinstance(effect, e.Changed):
                documents.change(path, folder.record_type, effect.values, effect.was)
            elif path.exists():
                durable.sync_folder(path.parent)
            else:
                documents.create(path, effect.values)
            folder.note_writing(effect.id)
        case e.Briefed():
            durable.write(agent.brief(effect.work_item), effect.text.encode())
            items.note_writing(effect.work_item)
        case e.Reopened():
            durable.remove(agent.brief(effect.work_item))
            items.doubt()
        case e.TimersRemoved():
            for name in effect.timers:
                if (timer := timers.get(name)) and not timer.is_open:  # a person may have set it going again
                    timers.path(name).unlink(missing_ok=True)
            if timers.directory.is_dir():
                durable.sync_folder(timers.directory)
        case e.Ordered():
            standing_orders.append(agent, effect.text)
        case e.StopMarked(is_stopped=True):
            durable.write(agent.stop_file, STOP_FILE)
        case e.StopMarked():
            durable.remove(agent.stop_file)
        case e.Relocated():
            from holon.home import relocation

            relocation.carry_out(effect, agent)
        case e.TaskStarted():
            durable.write(agent.tasks / effect.id / "spec.json", msgspec.json.encode(effect))
        case e.TaskStopping():
            durable.write(agent.tasks / effect.id / "stop", b"")
        case e.CallbackCreated():  # an index, to find the agent from the token
            durable.write(agent.callbacks / effect.digest, b"")
        case e.CallbackEnded():
            durable.remove(agent.callbacks / effect.digest)
        case e.Mailed():
            from holon.home.postboxes import Postbox

            Postbox(agent.home, effect.channel).put(effect.letter)
        case e.TaskFed():
            name = f"{effect.seq:012}" + (".last" if effect.close else "")
            durable.write(agent.tasks / effect.id / "input" / name, effect.text.encode())
