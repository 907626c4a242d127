"""Serve the web page of a scratch home that has a week behind it, until Ctrl-C. `make demo PAGE=1` runs this."""

import os
import signal
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from support import lived_in, wire
from support.model import Model, Raw, call
from support.shell import Shell

REPLY = "There is **no model** behind this demo, so this is all that I can say. `holon init` gives your own home one."


def play_the_model(request):
    if "No current WorkItem" in request.news:
        return Raw(word_by_word(REPLY))
    return call("CompleteWorkItem", summary="This demo has no model, so its script ends the item here.")


def word_by_word(text):
    for word in text.split():
        time.sleep(0.15)
        yield wire.chat_chunk({"content": f"{word} "})
    yield from (wire.chat_chunk({}, "stop"), "[DONE]")


def main():
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with TemporaryDirectory() as folder, closing(Model()) as model, closing(Shell(Path(folder))) as holon:
        del holon.env["TZ"]
        os.environ.clear()
        os.environ.update(holon.env)
        print("No model is involved in this demo: a script plays a week's work in a scratch home.", flush=True)
        lived_in.build(holon, model)
        model.otherwise = play_the_model
        holon.start_daemon()
        print(f"\n    {holon('web')}\n\nThe link works once. Press Enter for another, and Ctrl-C to end.", flush=True)
        for _ in sys.stdin:
            print(f"    {holon('web')}", flush=True)
        signal.pause()


with suppress(KeyboardInterrupt):
    main()
