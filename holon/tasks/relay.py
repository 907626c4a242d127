"""Runs a command through `exec_prefix`, as `python -I -S relay.py SETTINGS COMMAND` under a keeper.

ssh has its arguments parsed again by a shell, and `docker exec` and `srun` do not, so no quoting suits them all. The
far side therefore runs a bare `sh`, and reads the command from stdin. Stdin then stays open as a lifeline: killing
the client of ssh or docker kills nothing over there, but it closes that stream.
"""

import json
import os
import shlex
import signal
import subprocess
import sys
from fnmatch import fnmatchcase
from threading import Thread

READY = b"holon-relay-ready\n"
LOCAL_VARIABLES = ("PATH", "SSH_AUTH_SOCK")  # these describe this machine
SCRIPT_DESCRIPTOR = 9  # on which the keeper gives a command that is too long for an argument

NOT_STARTED = (
    "holon: the command did not start through exec_prefix. If nothing above says why: "
    "the prefix must pass stdin on (docker exec -i), and exec_workdir must exist there"
)

# One compound command, which sh must read whole before it runs any of it. Later lines are the command's input.
SCRIPT = """{{
cd {workdir} || exit 127
{exports}
folder=$(mktemp -d) && mkfifo "$folder/in" || exit 127
{long_command}
exec 3<&0
echo {ready}
shell=$(command -v bash || echo sh)
HOLON_RELAY=$folder $(command -v setsid) "$shell" -c {command} <"$folder/in" 3<&- &
job=$!
exec 4>"$folder/in"
rm -r "$folder"
signal() {{ kill -s "$1" -- "-$job" || kill -s "$1" "$job"; }} 2>/dev/null
end() {{ signal TERM && sleep 1 && signal KILL; }}
(
  trap 'end; exit' TERM HUP
  trap '' PIPE
  while IFS= read -r line; do
    if [ "$line" = . ]; then exec 4>&-; else printf %b "$line" >&4; fi
  done
  end
) <&3 >/dev/null 2>&1 &
feeder=$!
exec 4>&-
wait "$job"
status=$?
kill -s KILL "$feeder" 2>/dev/null
end
detached=$(grep -lsF "HOLON_RELAY=$folder" /proc/[0-9]*/environ 2>/dev/null | cut -d / -f 3)
[ -z "$detached" ] || echo "holon: detached and still running behind exec_prefix: pid" $detached >&2
exit "$status"
}}
"""


def script(workdir: str, patterns: list[str], command: str, long_command: str) -> bytes:
    """Variables travel here too, so that no secret is in an argument or on disk."""
    names = [name for name in os.environ if name.isidentifier() and any(fnmatchcase(name, one) for one in patterns)]
    exports = [f"export {name}={shlex.quote(os.environ[name])}" for name in names if name not in LOCAL_VARIABLES]
    place = "~/" + shlex.quote(workdir[2:]) if workdir.startswith("~/") else shlex.quote(workdir)
    offer = f'printf %s {shlex.quote(long_command)} >"$folder/script" && exec {SCRIPT_DESCRIPTOR}<"$folder/script"'
    text = SCRIPT.format(
        workdir=place,
        exports="\n".join(exports),
        long_command=f"{offer} || exit 127" if long_command else "",
        ready=READY.decode().strip(),
        command=shlex.quote(command),
    )
    return os.fsencode(text)


def send(descriptor: int, data: bytes) -> None:
    try:
        while data:
            data = data[os.write(descriptor, data) :]
    except BrokenPipeError:
        return  # the exit status tells why


def pass_input(descriptor: int) -> None:
    while chunk := os.read(0, 4096):
        send(descriptor, b"".join(b"\\0%03o" % byte for byte in chunk) + b"\n")
    send(descriptor, b".\n")


def read_long_command() -> str:
    try:
        with open(SCRIPT_DESCRIPTOR, "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""  # it fits an argument, and so the descriptor is not open


def main(settings: str, command: str) -> int:
    prefix, workdir, patterns = json.loads(settings)
    long_command = read_long_command()
    try:
        far = subprocess.Popen([*prefix, "sh"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    except OSError as error:
        print(f"holon: exec_prefix: {prefix[0]}: {error.strerror}; mend it in agent.toml", file=sys.stderr)
        return 127
    assert far.stdin and far.stdout
    # The prefix gets the signal too. We stay until it has cleaned up, since our end is taken for the command's.
    signal.signal(signal.SIGTERM, lambda *_: None)
    send(far.stdin.fileno(), script(workdir, patterns, command, long_command))
    while not (line := far.stdout.readline()).endswith(READY):
        if not line:
            print(NOT_STARTED, file=sys.stderr)
            return far.wait() or 127
        send(1, line)
    Thread(target=pass_input, args=(far.stdin.fileno(),), daemon=True).start()
    while chunk := far.stdout.read(65536):
        send(1, chunk)
    return status if (status := far.wait()) >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
