# Uses only what the first release had. `t` prints a command, its stdout and its exit status.
t() { printf '\n$ %s\n' "$1"; (eval "$1") 2>/dev/null; echo "[$?]"; }
both() { t "$1"; t "$1 --json"; }

t 'echo made-up-key | holon init --model local/scripted --base-url "$MODEL_URL" --key-stdin'
t 'holon config set http.listen 127.0.0.1:$PORT'
t 'holon config set limits.tokens_per_day 1000000'
both 'holon config get limits.tokens_per_day'
t 'holon config set limits.tokens_per_day many'
t 'holon config get no.such'
t 'holon no-such-command'
t 'holon template list | cut -f1'
both 'holon check'

both 'holon run "Say one"'
t 'echo "Say two" | holon run -'
t 'seq 2 | while read -r n; do holon run "Say $n"; done'
t 'echo unread | { holon run "Say three"; cat; }'
both 'holon prompt --wait "Say four"'
both 'holon prompt --external "Say five"'
t 'holon wake main'
both 'holon run "Finish it"'
both 'holon run "Fail it"'
t 'holon run "First: Ask me"'
t 'holon prompt --wait "Say blue"'
t 'holon run --json "Second: Ask me"'
t 'holon agent abort'
t 'holon run --agent nobody Hello'
both 'holon usage --by model'
both 'holon usage'
both 'holon transcript -n 2'

t 'holon agent create other --workspace .'
t 'holon agent create third --template reviewer --json'
t 'holon agent create other'
export HOLON_AGENT=other
for noun in work-item timer task callback; do both "holon $noun list"; done
both 'holon agent stop'
t 'holon work-item create "Finish it" --key a --priority 1 --todo Look --plan Go --done-when Done --plan-status ready'
t 'holon work-item create "Finish it" --key a --json'
printf 'objective = "Ask me"\nticket = 7\n' > ~/.holon/agents/other/work-items/ask.toml
printf 'objective: Later\nblocked_by: Legal\npriority: 90\n' > ~/.holon/agents/other/work-items/later.yaml
t 'holon check'
both 'holon work-item list'
both 'holon work-item get later'
t 'holon work-item wait ask --timeout 1s'
both 'holon agent start'
both 'holon work-item wait ask'
t 'holon tick'
both 'holon status'
both 'holon agent status'
both 'holon agent list'
t 'holon answer ask "Finish it"'
both 'holon work-item wait ask'
t 'holon tick'
both 'holon work-item get ask'
t 'cat ~/.holon/agents/other/work-items/ask.toml'
t 'holon agent stop'
both 'holon work-item cancel later --reason Moot'
t 'holon work-item wait later'
t 'holon work-item reopen later'
t 'holon work-item complete later --summary "By hand" --why Because --verification Looked --json'
t 'holon work-item get nothing'

t 'holon timer create --summary Morning --cron "0 9 * * 1-5" --timezone Europe/Berlin --key t'
t 'holon timer create --summary Morning --cron "0 9 * * 1-5" --timezone Europe/Berlin --key t --json'
timer=$(holon timer list | cut -f1)
both 'holon timer next $timer --from "2027-03-26 12:00" --count 2'
both 'holon timer list'
t 'holon timer fire $timer --json'
both 'holon timer cancel $timer'
t 'holon timer create --summary Bad --every 10'

t 'holon task run Echo --cmd "cat; exit 4" --accepts-input --key k'
task=$(holon task list | cut -f1)
t 'holon task input $task hello --close'
t 'holon task output $task --follow'
t 'holon task output $task --json'
both 'holon task status $task'
both 'holon task list'
task=$(holon task run Sleep --cmd "sleep 600")
both 'holon task stop $task'

t 'holon callback create --summary CI --source ci --work-item ""'
t 'holon callback create --summary CD --mode wake_only --json'
both 'holon callback list'
callback=$(holon callback list | cut -f1 | head -1)
both 'holon callback cancel $callback'

t 'holon tool WriteFile "{\"path\": \"a\", \"content\": \"one\\n\"}"'
t 'holon tool EditFile "{\"path\": \"a\", \"old_text\": \"one\", \"new_text\": \"two\"}"'
t 'holon tool ReadFile "{\"path\": \"a\"}"'
t 'holon tool ReadFile "{\"path\": \"missing\"}"'
t 'holon tool ExecCommand "{\"cmd\": \"echo hi\"}"'
t 'holon tool GetWorkItem "{\"work_item_id\": \"later\"}"'
t 'holon tool CreateWorkItem "{\"objective\": \"More\"}"'
t 'holon tool CreateTimer "{\"summary\": \"Soon\", \"duration_ms\": 9000000}"'
for tool in ListWorkItems ListTasks ListTimers; do t "holon tool $tool"; done
t 'holon tool CompleteWorkItem "{\"summary\": \"Done.\"}"'

export HOLON_AGENT=third
printf '#!/bin/sh\ncat > input; echo "$HOLON_AGENT in ${HOLON_WORKSPACE##*/}"\n' > ~/.holon/agents/third/run
echo 'command = ["./run"]' > ~/.holon/agents/third/agent.toml
mkdir -p ~/.holon/agents/third/hooks
printf '#!/bin/sh\ncat > ~/hook.new; mv ~/hook.new ~/hook\n' > ~/.holon/agents/third/hooks/on-brief
chmod +x ~/.holon/agents/third/run ~/.holon/agents/third/hooks/on-brief
t 'holon prompt --wait Hello'
t 'cat ~/.holon/agents/third/input'
both 'holon tail -n 4'
t 'holon work-item complete $(holon work-item create Hook --blocked-by Me) --summary Done.'
t 'until [ -e ~/hook ]; do holon tick; done; cat ~/hook'

both 'holon daemon status'
both 'holon daemon start'
both 'holon daemon status'
api() { curl -sS -H "Authorization: Bearer $(holon daemon token)" "http://127.0.0.1:$PORT$1"; }
t 'api /api/agents/list'
t 'curl -s -o /dev/null -w "%{http_code}\n" http://127.0.0.1:$PORT/api/agents/list'
t 'curl -sS -d passed "$(holon callback create --summary CI)"'
both 'holon daemon stop'
both 'holon gc --dry-run'
t 'holon agent delete --yes third'
t 'holon agent delete --yes other --json'
t 'holon agent delete --yes other'
