"""A real systemd and a real cron as drivers."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import test_drivers as shared
from support.http import over_socket
from support.model import Gate, call, say
from support.services import require
from support.shell import kill, until
from test_drivers import INSTALL, asleep, service_processes
from test_moved_home import move

from holon.home.layout import bundled
from holon.system.locks import holder

test_the_scenario = shared.test_the_scenario
test_a_week_of_watching = shared.test_a_week_of_watching_costs_nothing_and_each_event_is_one_turn
test_a_path_with_a_space_and_a_percent_sign_works_and_tasks_find_the_users_tools = (
    shared.test_a_path_with_a_space_and_a_percent_sign_works_and_tasks_find_the_users_tools
)


@pytest.fixture(params=["systemd", "on-demand", "cron"])
def driver(request):
    request.getfixturevalue("cron" if request.param == "cron" else "systemd")
    return request.param


def test_the_daemon_commands_go_through_systemd(holon, model, systemd):
    def main_pid():
        return int(holon.sh("systemctl --user show --value -p MainPID holon.service"))

    by_hand = holon.start_daemon()
    holon("systemd", "install")
    pid = main_pid()
    assert by_hand != pid == holon.start_daemon()
    holon("systemd", "install")
    assert main_pid() == pid
    assert "use `holon daemon start`" in holon.run("daemon", "run", status=1).stderr
    assert over_socket(holon, "GET", "/api/agents/list").status == 200
    assert holon.sh("systemctl --user show --value -p WatchdogTimestampMonotonic holon.service") != "0"

    kill(pid)
    until(lambda: main_pid() not in (0, pid) and holon.json("daemon", "status", status=None)["pid"] == main_pid())
    assert f"daemon started, pid {pid}" in holon("daemon", "logs")
    holon("daemon", "stop")
    assert set(holon.json("systemd", "status", status=3)["units"].values()) == {"inactive"}
    assert holon.start_daemon() == main_pid()


def test_a_turn_survives_a_restart_of_the_service(holon, model, systemd):
    gate = Gate(call("ListTasks"))
    model.script(gate, say("Done."))
    holon("systemd", "install")
    holon("prompt", "Go")
    until(gate.reached.is_set)
    holon.sh("systemctl --user restart holon.service")
    gate.opened.set()
    until(lambda: holon.journal("turn_ended"))
    assert len(model.requests) == 2


def test_on_demand_a_real_timer_is_armed_for_each_agent_and_nothing_runs(holon, systemd):
    holon.configure()
    for name in ("main", "with space"):
        holon.use_script("", name)
    holon("systemd", "install", "--on-demand")
    asleep(holon, systemd)
    holon.write("agents/with space/timers/far.toml", 'summary = "Far"\nat = 2100-01-02T03:04:05Z\n')
    until(lambda: "2100-01-02 03:04:05" in holon.sh("systemctl --user list-timers"))
    asleep(holon, systemd)
    assert "systemd, on demand" in holon("daemon", "status", status=3)
    assert holon.run("prompt", "Hi").stderr == ""

    (holon.agent("with space") / "timers/far.toml").unlink()
    until(lambda: "2100" not in holon.sh("systemctl --user list-timers"))
    assert over_socket(holon, "GET", "/api/agents/list").status == 200
    asleep(holon, systemd)


@pytest.mark.parametrize(
    ("command", "rival"),
    [
        ("systemd uninstall", "try-restart holon-watch.path"),
        ("daemon stop", "try-restart holon-watch.path"),
        ("daemon stop", "start holon.timer"),
        ("daemon stop", "start holon.service"),
    ],
)
def test_on_demand_a_stop_that_a_start_overtakes_still_stops_everything(holon, systemd, tmp_path, command, rival):
    holon.configure()
    holon("systemd", "install", "--on-demand")
    asleep(holon, systemd)
    # The watch and the timer stop only after this unit has, so the rival comes while their jobs wait.
    (tmp_path / "rival.sh").write_text(
        "until systemctl --user list-jobs | grep -q 'holon.timer *stop'; do :; done\n"
        f"systemctl --user --no-block {rival}\n"
    )
    drop_in = tmp_path / ".config/systemd/user/holon-ring.service.d/rival.conf"
    drop_in.parent.mkdir()
    drop_in.write_text(f"[Service]\nRemainAfterExit=yes\nExecStop=sh {tmp_path}/rival.sh\n")
    holon.sh("systemctl --user daemon-reload && systemctl --user start holon-ring.service")

    holon(*command.split())
    assert holon.sh("systemctl --user list-units --state=active,activating --no-legend 'holon*'") == ""


def test_on_demand_troubled_agents_with_full_inboxes_come_to_rest(holon, systemd):
    holon.configure()
    holon("agent", "stop")
    holon.write("agents/misspelt/agent.toml", "modle = 1\n")
    holon.write("agents/unusable/state", "a file where a folder belongs")
    holon.use_script("exit 9", "parked")
    holon("systemd", "install", "--on-demand")
    for name in ("main", "misspelt", "unusable", "parked"):
        for number in range(30):
            holon.write(f"agents/{name}/inbox/{number}", "Hi")
    until(lambda: all(len(holon.messages("operator", name)) == 30 for name in ("main", "misspelt", "parked")))
    until(lambda: not service_processes(systemd) and not (holon.home / "run/bell").exists(), "rest")
    assert holon.sh("systemctl --user list-units --state=failed,activating --no-legend 'holon*'") == ""


def test_drivers_replace_each_other_keep_homes_apart_and_leave_nothing(holon, model, systemd, cron, tmp_path):
    def unit_files():
        return sorted(path.name for path in (tmp_path / ".config/systemd/user").rglob("*holon*"))

    own_lines = b'# caf\xe9\nMAILTO=""\n0 0 1 1 * echo 100\\%\n'
    subprocess.run(["crontab", "-"], input=own_lines, env=holon.env, check=True)
    holon.configure(f'providers.openai.base_url = "{model.url}"')
    holon.env["OPENAI_API_KEY"] = "sk-only-here"
    other = ("--home", tmp_path / "other")
    (tmp_path / "other").mkdir()
    (tmp_path / "other/config.toml").write_text('http.listen = ""\n')

    assert "ExecStart=" in holon("systemd", "install", "--dry-run")
    assert "@reboot" in holon("cron", "install", "--dry-run")
    assert unit_files() == []
    holon("cron", "status", status=3)

    holon("cron", "install", *other)
    assert "Callbacks need a listener" in holon.run("cron", "install").stderr
    holon("cron", "install")
    assert holon.sh("crontab -l | grep -acE ' tick( --linger)?$'") == "4"
    holon("timer", "create", "--after", "1d", "--summary", "Later")
    warnings = holon.run("systemd", "install", "--on-demand").stderr
    assert "only in this shell's environment" in warnings
    lingers = Path("/var/lib/systemd/linger/root").exists()
    assert ("loginctl enable-linger" in warnings) == ("loginctl enable-linger" in holon("doctor", status=1)) != lingers
    asleep(holon, systemd)
    holon("cron", "status", status=3)
    holon("cron", "status", *other)
    assert "sk-only-here" not in holon.sh("systemctl --user cat 'holon*'")

    holon("systemd", "install", *other)
    holon("systemd", "install")
    assert "holon.path" not in unit_files()
    holon("cron", "install")
    holon("daemon", "status", status=3)
    holon("daemon", "status", *other)
    holon("cron", "uninstall")
    holon("systemd", "uninstall", *other)
    assert unit_files() == []
    assert holon.sh("systemctl --user list-units --all --no-legend 'holon*'") == ""
    assert subprocess.run(["crontab", "-l"], env=holon.env, capture_output=True).stdout == own_lines


def test_under_cron_a_long_turn_holds_up_no_other_agent(holon, cron, latch):
    holon.use_script(latch.command, "slow")
    holon.use_script("echo Quick.")
    holon("cron", "install")
    holon("prompt", "--agent", "slow", "Go")
    latch.wait_for_start()
    holon("prompt", "Go")
    until(lambda: holon.journal("turn_ended"))
    assert holon.sh("env -i ~/.holon/run/cron/holon tick 2>&1") == ""


@pytest.mark.parametrize("mode", ["daemon", "on-demand", "system"])
def test_systemd_accepts_every_unit_as_shipped_and_as_installed(holon, tmp_path, mode):
    require(shutil.which("systemd-analyze"), "systemd")
    (tmp_path / ".local/bin").mkdir(parents=True)
    (tmp_path / ".local/bin/holon").symlink_to(sys.executable)
    shipped = {path.name: path.read_text() for path in (bundled("units") / mode).iterdir()}
    if mode == "system":
        variants = [{"holon@root.service": shipped["holon@.service"].replace("/usr/local", f"{tmp_path}/.local")}]
    else:
        installed = holon.json(
            *INSTALL["systemd" if mode == "daemon" else mode], "--dry-run", "--home", tmp_path / "a 1% home"
        )
        sockets = {path.name: path.read_text() for path in bundled("units").glob("*.socket")}
        variants = [shipped | sockets, {unit["id"]: unit["text"] for unit in installed}]
    for number, units in enumerate(variants):
        (folder := tmp_path / f"units-{number}").mkdir()
        for name, text in units.items():
            (folder / name).write_text(text)
        scope = "--system" if mode == "system" else "--user"
        command = ["systemd-analyze", scope, "verify", "--recursive-errors=no", *folder.iterdir()]
        done = subprocess.run(
            command, env=os.environ | {"XDG_RUNTIME_DIR": str(tmp_path)}, capture_output=True, text=True
        )
        assert (done.returncode, done.stderr) == (0, "")


def test_a_proxy_and_a_private_ca_are_kept_and_the_login_stays_private(holon, driver, tmp_path):
    holon.home = tmp_path / "a [1]% home"
    holon.env["HOLON_HOME"] = str(holon.home)
    holon.configure()
    holon.use_script('printf "%s\\n" "$HTTPS_PROXY" "$no_proxy" "$SSL_CERT_FILE" > seen')
    holon("init", "--git")
    holon(*INSTALL[driver])
    network = {"HTTPS_PROXY": "http://127.0.0.1:9", "no_proxy": ".example.org, 10.0.0.0/8", "SSL_CERT_FILE": "ca.pem"}
    assert "lacks this shell's HTTPS_PROXY, no_proxy, SSL_CERT_FILE" in holon("doctor", env=network, status=None)
    for password in ("hush", "hush%40\"$x`'"):
        network["HTTPS_PROXY"] = f"http://corp\\me:{password}@127.0.0.1:9"
        assert "hush" not in holon(*INSTALL[driver], "--dry-run", env=network)
        said = holon.run(*INSTALL[driver], env=network).stderr
        assert "keeps this shell's HTTPS_PROXY" in said and "lacks" not in said and "hush" not in said
    holon("prompt", "Go")
    until(lambda: holon.journal("turn_ended"))
    seen = holon.agent() / "seen"
    assert seen.read_text().splitlines() == [network["HTTPS_PROXY"], network["no_proxy"], f"{holon.cwd}/ca.pem"]
    seen.unlink()
    [private] = holon.sh(f"grep -rlD skip hush {tmp_path}").splitlines()
    assert os.stat(private).st_mode & 0o077 == 0
    holon.sh(f"git -C '{holon.home}' check-ignore '{private}'")
    holon(INSTALL[driver][0], "uninstall")
    assert not os.path.exists(private)


def test_busybox_with_no_crontab_yet(holon, tmp_path):
    require("crontab" in holon.sh("busybox --list || true").split(), "BusyBox with its crontab, as in busybox-static")
    require(os.geteuid() == 0, "root, to give BusyBox a spool of its own")
    spool = tmp_path / "spool"
    holon.write("../bin/crontab", f'#!/bin/sh\nexec busybox crontab -c {spool} "$@"\n').chmod(0o755)
    assert "spool" in holon.run("cron", "install", status=1).stderr  # a missing spool is no empty crontab
    spool.mkdir()
    holon("cron", "status", status=3)
    holon("cron", "install")
    assert holon("cron", "status") == (spool / "root").read_text().strip()
    holon("cron", "uninstall")
    assert holon("cron", "uninstall") == "" and not (spool / "root").exists()


def test_a_moved_home_is_not_made_again_and_its_driver_is_known_to_be_lost(holon, driver):
    holon.configure()
    holon.use_script("")
    holon(*INSTALL[driver])
    holon.rest()
    if driver == "on-demand":
        until(lambda: (holon.home / "run/handed-over").exists() and not holder(holon.home / "run/daemon.lock"))
    old, scheduler = holon.home, INSTALL[driver][0]
    move(holon)
    if driver == "on-demand":
        holon.sh("systemctl --user start holon.service || true")  # as a timer or a callback would
    if scheduler == "systemd":
        until(lambda: not holon.sh("systemctl --user list-units -q --state=active,activating,deactivating 'holon*'"))
    said = holon("doctor", status=None)
    assert "nothing wakes the agents" in said and (f"--home {old} cron uninstall" in said) == (driver == "cron")
    holon("--home", old, scheduler, "uninstall")
    holon(*INSTALL[driver])
    holon("prompt", "Go")
    until(lambda: holon.journal("turn_ended"))
    assert not old.exists()
