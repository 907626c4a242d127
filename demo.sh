#!/bin/sh
# Holon's main job from start to end, in a scratch home, with no key and no network.  Usage: demo.sh PATH_TO_HOLON
set -eu

if [ -z "${DEMO_SCRATCH:-}" ]; then  # start again, with nothing of the caller's environment
    bin=$(cd "$(dirname "$1")" && pwd)
    scratch=$(mktemp -d)
    exec env -i DEMO_SCRATCH=1 HOME="$scratch" PATH="$bin:/usr/bin:/bin" LANG=C.UTF-8 sh "$0"
fi

finish() {
    holon agent delete --yes release >/dev/null 2>&1 || true
    holon daemon stop >/dev/null 2>&1 || true
    rm -rf "$HOME"
}
trap finish EXIT
trap 'exit 130' INT TERM

say() { printf '\n== %s\n' "$*"; }
show() { printf '$ %s\n' "$*"; eval "$*" 2>&1; }
await() {
    tries=0
    until eval "$1"; do
        [ $((tries += 1)) -lt 600 ] || { echo "demo: gave up waiting for: $1" >&2; exit 1; }
        sleep 0.1
    done
}
state_is() { holon agent list | grep -q "^release	$1"; }

mkdir "$HOME/project" "$HOME/.holon"
echo 'http.listen = ""' > "$HOME/.holon/config.toml"  # leave the default port to your own daemon
cd "$HOME/project"
cat > check <<'END'
#!/bin/sh
echo started >> starts
for suite in parser storage network; do sleep 1; echo "$suite: ok"; done
END
chmod +x check
agent="$HOME/.holon/agents/release"

say "No model is involved in this demo: the agent is a short script, in a scratch home."
show holon daemon start
show holon agent create release --template checks --workspace .
cat > "$agent/agent.toml" <<END
command = ["./run"]
workspace = "~/project"
verify = "grep 1.0 published"
env = { CHECK = "./check", NEXT = "echo 1.0 > published" }
END

say "Saving one line starts the work. The agent runs the checks in the background, and sleeps."
show "echo 'objective = \"Release version 1.0\"' > ~/.holon/agents/release/work-items/v1.toml"
await '[ -e starts ] && ! state_is working'
show holon agent status release

say "We kill the daemon without warning. The command has a keeper of its own, and runs on."
show kill -9 "$(holon daemon status --json | sed -n 's/.*"pid": \([0-9]*\).*/\1/p')"
await '! holon daemon status >/dev/null'
show holon daemon status || true
show holon daemon start

say "The result arrives, and the agent asks before its next step. The question is a file."
await 'state_is waiting_on_you'
show cat '~/.holon/agents/release/work-items/v1.toml'

say 'We answer by editing the file: answer = "in 3s". The agent sets a timer, and sleeps again.'
sed 's/^answer = ""/answer = "in 3s"/' "$agent/work-items/v1.toml" > edited
mv edited "$agent/work-items/v1.toml"
await '[ -n "$(ls "$agent/timers")" ]'
show holon timer list --agent release

say "The timer fires, the agent takes the step, Holon checks the result, and it ends with a brief."
show holon work-item wait v1 --agent release --timeout 60s

[ "$(cat starts)" = started ] || { echo "demo: the checks did not run exactly once" >&2; exit 1; }
say "The checks ran exactly once. To have a model do the work, replace command = [\"./run\"] in agent.toml with"
echo '    model = "anthropic/claude-sonnet-5-6"'
echo "   and put ANTHROPIC_API_KEY=… in ~/.holon/secrets.env. docs/tutorial.md goes on from here."
