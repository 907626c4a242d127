"""The web page in a real Chromium. With PAGE_SHOTS set to a folder, a picture of each screen is left there."""

import os
import shutil
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright
from support import lived_in
from support.model import Gate, Trickle, call, say
from support.pictures import picture
from support.shell import PATIENCE, until

from holon.system.locks import holder

SHOTS = os.environ.get("PAGE_SHOTS")
SIZES = {"phone": {"width": 375, "height": 740}, "desk": {"width": 1280, "height": 860}}
HIDE = """(hidden) => {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
}"""  # a headless tab is never hidden

expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture
def page(holon):
    """No script may fail, and nothing may offend the content policy or be asked of another site."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    offences = []
    with sync_playwright() as playwright:
        nowhere_else = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        page = playwright.chromium.launch(executable_path=chromium, args=[nowhere_else]).new_page(
            viewport=SIZES["phone"]
        )
        page.set_default_timeout(PATIENCE * 1000)
        page.on("pageerror", offences.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and offences.append(line.text))
        page.on("request", lambda request: f"//127.0.0.1:{holon.port}/ui/" in request.url or offences.append(request))
        yield page
    assert offences == []


def sign_in(holon, page, path=""):
    page.goto(holon("web"))
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("link", name="Overview")).to_be_visible()
    page.goto(page.url + path)


def press(within, name):
    within.get_by_role("button", name=name).click()


def follow(page, name):
    page.get_by_role("link", name=name).first.click()
    page.wait_for_load_state()


def inspect(page, name):
    """At both sizes, in light and dark."""
    for size, viewport in SIZES.items():
        page.set_viewport_size(viewport)
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"], f"{name} is too wide"
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            if SHOTS:
                page.screenshot(path=Path(SHOTS) / f"{name}-{size}-{scheme}.png")
            found = Axe().run(page)
            assert not found.violations_count, f"{name}, {size}, {scheme}: {found.generate_report()}"


@pytest.mark.long
def test_every_screen_fits_and_passes_axe(holon, model, page):
    lived_in.build(holon, model)
    holon("agent", "create", "new")
    holon.start_daemon()
    page.goto(f"http://127.0.0.1:{holon.port}/ui/")
    expect(page.get_by_text("holon web")).to_be_visible()
    inspect(page, "signed-out")
    sign_in(holon, page)
    root = page.url
    inspect(page, "overview")
    for name, path, links, sign in (
        ("day", "activity", [], "1 failure"),
        ("week", "activity", ["Week"], "The home's limit: 10 a day"),
        ("conversation", "agents/main", [], "slower since Tuesday"),
        ("approval", "agents/builder", [], "May I run this"),
        ("items", "agents/builder/items", [], "2 of 5 steps"),
        ("item", "agents/builder/items", ["Release version"], "Tag the release"),
        ("brief", "", ["Fix the login redirect verified"], "# another site"),
        ("undo", "agents/builder/items", ["Fix the login", "Undo"], "will be deleted"),
        ("tasks", "agents/builder/tasks", [], "exit status 1"),
        ("task", "agents/bench/tasks", ["./load"], "round 1:"),
        ("timers", "agents/ops/timers", [], "Look through the error log"),
        ("empty", "agents/new", [], "Nothing has been said yet"),
        ("no-items", "agents/new/items", [], "No open items"),
        ("missing", "agents/nobody", [], "Not found"),
    ):
        page.goto(root + path)
        for link in links:
            follow(page, link)
        expect(page.locator("main")).to_contain_text(sign)
        inspect(page, name)


def test_a_nights_work_is_reviewed_and_decided_on_a_phone(holon, model, page):
    lived_in.build(holon, model)
    model.otherwise = call("WaitFor", wake="external", reason="the next step")
    holon.start_daemon()
    sign_in(holon, page)
    root = page.url

    page.get_by_label("Your answer").fill("Round the total")  # a draft, which must outlive the other cards
    expect(page.locator(".is-approval pre")).to_have_text("git push origin release/2.4")
    page.get_by_label("Reason for denying").fill("Not on a Friday")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="2 things need you")).to_be_visible()
    until(lambda: any("Not on a Friday" in request.told for request in model.requests))
    assert not holon.journal("approved", "builder")
    press(page, "Try again")
    expect(page).to_have_title("(1) Overview · Holon")
    press(page, "Answer")
    expect(page.get_by_role("heading", name="Nothing needs you")).to_be_visible()
    assert holon.messages("operator", "reviewer") == ["Round the total"]

    holon.rest("builder")
    follow(page, "Fix the login redirect verified")
    follow(page, "Undo")
    press(page, "Undo 2 files")
    expect(page.locator("#said")).to_have_text("Took back the changes to 2 files.")
    assert (holon.cwd / "login.py").read_text() == lived_in.LOGIN
    follow(page, "Bring them back")
    press(page, "Undo 2 files")
    page.wait_for_url("**/agents/builder/items")
    assert (holon.cwd / "CHANGES.md").exists()

    page.goto(f"{root}agents/main/items")
    page.get_by_label("Objective").fill("Put the cache back")
    press(page, "Create")
    expect(page.locator("#plan")).to_contain_text("Waiting for an outside event: the next step")
    page.get_by_text("Cancel this item").click()
    press(page, "Cancel it")
    press(page, "Reopen")
    expect(page.locator("#said")).to_contain_text("Reopened")

    page.goto(f"{root}agents/ops/timers")
    timer = page.locator(".timer", has_text="error log")
    fired = len(holon.journal("timer_fired", "ops"))
    timer.get_by_role("button", name="Fire now").dblclick(delay=80)
    press(timer, "Pause")
    expect(timer).to_contain_text("paused")
    assert len(holon.journal("timer_fired", "ops")) == fired + 1

    page.goto(f"{root}agents/bench/tasks")
    follow(page, "./load")
    rounds = (output := page.get_by_role("region", name="Output")).inner_text().count("round")
    expect(output).to_contain_text(f"round {rounds + 2}:")
    press(page, "Stop this task")
    expect(page.locator("#subject")).to_contain_text("cancelled")
    press(page, "Sign out")
    expect(page.get_by_role("heading", name="Sign in first")).to_be_visible()


def test_a_conversation_by_keyboard_streams_and_outlives_a_lost_connection(holon, model, page):
    def tab_to(locator):
        for _ in range(30):
            if locator.evaluate("element => element === document.activeElement"):
                return
            page.keyboard.press("Tab")
        pytest.fail(f"Tab does not reach {locator}")

    def activate(locator, keys="Enter"):
        tab_to(locator)
        expect(page.locator(".sending, .settling")).to_have_count(0)
        page.keyboard.press(keys)

    holon.write("agents/main/agent.toml", 'permissions.ask = ["touch*"]')
    reply = Trickle("It is **teal**", ' ![x](http://elsewhere.invalid/x.png) <img src="/x" onerror="oops()">')
    model.script(call("ExecCommand", cmd="touch approved"), reply, gate := Gate(say("Too late.")))
    holon.start_daemon()
    sign_in(holon, page, "agents/main")
    box = page.get_by_label("Message to main")
    tab_to(box)
    page.keyboard.type("What colour?")
    page.get_by_label("Attach").set_input_files({"name": "swatch.png", "mimeType": "image/png", "buffer": picture()})
    activate(box, "Control+Enter")
    expect(page.get_by_role("img", name="swatch.png")).to_have_js_property("naturalWidth", 40)
    expect(box).to_be_focused()
    activate(page.get_by_role("button", name="Approve"))
    expect(page.locator("#reply strong")).to_have_text("teal")
    assert (holon.agent() / "workspace/approved").exists()
    expect(page.locator(".calls dl").first).to_be_hidden()
    activate(page.locator(".calls summary"))
    reply.go_on(2)
    expect(page.locator("#blocks")).to_contain_text('<img src="/x"')
    expect(page.locator("#reply")).to_be_empty()
    expect(page.locator(".calls dl").first).to_be_visible()

    holon("daemon", "stop")
    expect(page.locator("#connection")).to_contain_text("connection is lost")
    box.fill("Are you there?")
    activate(box, "Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("Send it again")
    holon.start_daemon()
    expect(page.locator("#connection")).to_be_empty()
    page.route("**/prompt", lambda route: (route.fetch(), route.abort()), times=1)  # it arrives, but no answer does
    activate(box, "Control+Enter")
    expect(page.locator("#blocks")).to_contain_text("Are you there?")
    activate(box, "Control+Enter")
    expect(box).to_be_empty()
    assert holon.messages("operator") == ["What colour?", "Are you there?"]

    until(gate.reached.is_set)
    activate(page.get_by_role("button", name="Abort"))
    expect(page.locator("#blocks")).to_contain_text("aborted")
    gate.opened.set()
    for verb, state in (("Stop", "stopped"), ("Start", "idle")):
        activate(page.get_by_role("button", name=f"{verb} main"))
        expect(page.locator(".who .state")).to_have_text(state)
    holon("web", "--revoke")
    expect(page.locator("#connection")).to_contain_text("not signed in")


def test_a_tab_that_is_hidden_or_left_alone_lets_an_on_demand_home_sleep(holon, model, systemd, page):
    def falls_asleep():
        until(lambda: page.title() and not holder(holon.home / "run/daemon.lock"), "the home to sleep")

    holon("systemd", "install", "--on-demand")
    page.clock.install()
    sign_in(holon, page)
    page.evaluate(HIDE, True)
    falls_asleep()
    holon("agent", "create", "second")
    page.evaluate(HIDE, False)
    expect(page.locator("#agent-second")).to_be_visible()

    page.clock.fast_forward("05:01")
    expect(page.locator("#connection")).to_contain_text("paused")
    falls_asleep()
    holon("agent", "create", "third")
    page.keyboard.press("Shift")
    expect(page.locator("#agent-third")).to_be_visible()
    expect(page.locator("#connection")).to_be_empty()
