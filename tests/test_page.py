"""The web page over plain HTTP. tests/system/test_page.py has it in a browser."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import urlencode, urljoin, urlsplit

import pytest
from starlette.requests import Request
from support.channels.telegram import TelegramService
from support.channels.wiring import awaited, connect
from support.http import send
from support.model import call, say
from support.shell import until

from holon.actions import page
from holon.home import address
from holon.home.layout import Home
from holon.system.locks import holder, lifetime_lock
from holon.web.home_screens import overview
from holon.web.rendering import render

HOSTILE = (
    '"><script>alert(1)</script><img src=x onerror=alert(1)> ![a](http://elsewhere.invalid/a.png) '
    "[b](javascript:alert(1)) <style>p{}</style> {{7*7}} \u202e"
)


class Browser:
    def __init__(self, holon):
        self.origin = f"http://127.0.0.1:{holon.port}"
        self.cookie = ""

    def get(self, path, **headers):
        return send(urljoin(f"{self.origin}/ui/", path), headers={"Cookie": self.cookie} | headers, method="GET")

    def post(self, path, form=None, **headers):
        usual = {"Cookie": self.cookie, "Origin": self.origin, "Content-Type": "application/x-www-form-urlencoded"}
        sent = {name: value for name, value in (usual | headers).items() if value is not None}
        return send(urljoin(f"{self.origin}/ui/", path), urlencode(form or {}), sent)

    def enter(self, link, **headers):
        response = self.post(f"enter?{urlsplit(link).query}", **headers)
        self.cookie = response.headers.get("Set-Cookie", "").partition(";")[0]
        return response


class Tags(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))


@pytest.fixture
def browser(holon, model):
    holon.start_daemon()
    browser = Browser(holon)
    browser.enter(holon("web"))
    return browser


def test_only_a_link_from_the_operator_lets_a_browser_in_and_only_from_the_pages_own_site(holon, model, clock):
    holon.start_daemon()
    browser, late, link = Browser(holon), Browser(holon), holon("web")
    assert browser.get("/api/agents/list").status == 401
    libraries = Path(f"/proc/{holder(holon.home / 'run/server.lock')}/maps")
    assert "markupsafe" not in libraries.read_text()  # Jinja's, which comes with the first request for the page
    assert browser.get("").status == browser.get("agents/main/pulse").status == 401
    assert browser.post("agents/main/stop").status == 401
    assert "markupsafe" in libraries.read_text()

    assert browser.get(link).status == 200  # as a chat's preview does, which leaves it unused
    assert browser.enter(link, Origin="http://elsewhere.invalid").status == 403
    cookie = browser.enter(link).headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and "Secure" not in cookie
    assert late.get(link).status == late.enter(link).status == 401
    assert "default-src 'none'; script-src 'self';" in browser.get("").headers["Content-Security-Policy"]
    assert browser.get("/api/agents/list").status == 401
    secrets = (browser.cookie.partition("=")[2], link.partition("=")[2])
    assert not any(secret in f"{path}{data}" for path, data in holon.files().items() for secret in secrets)

    for host, status in {"elsewhere.invalid": 421, "127.0.0.1.invalid": 421, "localhost:9": 200, "[::1]": 200}.items():
        assert browser.get("", Host=host).status == status, host
    for origin in (None, "", "null", "http://elsewhere.invalid", "http://127.0.0.1:9", f"{browser.origin}.invalid"):
        assert browser.post("agents/main/stop", Origin=origin).status == 403, origin
    assert browser.get("agents/main/stop").status == 405
    assert not holon.journal("stopped")

    model.script(call("ExecCommand", cmd="holon web; holon web --revoke"), say("Refused."))
    holon("prompt", "--wait", "Get a link")
    printed = holon.journal("tool_result")[0]["result"]["output"]
    assert printed.count("only the operator can") == 2 and "code=" not in printed

    holon.use_model(model, top='http.public_url = "https://holon.invalid/home"')
    proxied = {"Host": "holon.invalid", "Origin": "https://holon.invalid"}
    link = (links := holon.json("web"))["url"]
    assert link.startswith("https://holon.invalid/home/ui/enter?code=")
    assert late.get(links["direct_url"]).status == 200
    assert late.enter(link, **proxied | {"Origin": "http://holon.invalid"}).status == 403
    assert "Secure" in late.enter(link, **proxied).headers["Set-Cookie"]
    copy = late.cookie
    assert late.post("leave", **proxied).status == 303 and late.get("", Cookie=copy).status == 401

    unused = holon("web")
    assert holon.json("web", "--revoke") == {"sessions": 1}
    assert browser.get("").status == browser.enter(unused).status == 401

    code = holon("web").partition("=")[2]
    clock.advance(minutes=16)
    assert page.sign_in(Home(holon.home), code) is None


def test_no_link_leads_to_a_port_that_the_home_does_not_have(holon):
    holon.write("config.toml", 'http.listen = ""')
    assert "set http.listen or http.public_url" in holon.run("web", status=1).stderr
    holon.configure()
    home = Home(holon.home)
    home.run.mkdir(exist_ok=True)
    with lifetime_lock(home.daemon_lock):  # as a daemon that has found its default port taken
        address.announce(home, address.Listening(trouble="the port is in use"))
        refused = holon.run("web", status=1)
    assert "the port is in use" in refused.stderr and not refused.stdout


def test_the_page_offers_to_dismiss_only_what_can_be(holon, clock):
    """With no server, since its daemon would bring the wake that is overdue."""
    holon.write("agents/main/timers/t.toml", 'summary = "S"\nevery = "1h"')
    clock.wake(hours=-2)
    clock.advance(hours=2)
    holon.write("agents/other/timers/t.toml", "every = ")
    request = Request({"type": "http", "raw_path": b"/ui/", "query_string": b""})
    html = render(request, overview(Home(holon.home), request)).body.decode()
    assert "nothing has woken it" in html
    assert re.findall(r"agents/(\w+)/notices/[^/]+/dismiss", html) == ["other"]


def test_hostile_text_stays_text_on_every_screen(holon, model, browser):
    holon.write("agents/main/agent.toml", 'permissions.ask = ["git push*"]')
    quoted = "'" + HOSTILE + "'"
    model.otherwise = say(HOSTILE)
    model.script(
        say(HOSTILE)
        + call("UpdateWorkItem", plan=HOSTILE, todo_list=[HOSTILE], done_when=HOSTILE)
        + call("WriteFile", path='"><img src=x>.txt', content=HOSTILE)
        + call("ExecCommand", cmd=f"echo {quoted}"),
        call("CompleteWorkItem", summary=HOSTILE, outcome="failed"),
        call("WaitFor", wake="operator_input", reason=HOSTILE),
        call("ExecCommand", cmd=f"git push {quoted}"),
    )
    for count in (1, 2, 3):
        browser.post("agents/main/items", {"objective": HOSTILE})
        until(lambda count=count: len(holon.journal("raised")) == count)
    holon("timer", "create", "--summary", HOSTILE, "--every", "1d")
    holon("prompt", "--external", HOSTILE)
    holon.rest()

    seen, unseen = {}, [f"{browser.origin}/ui/"]
    while unseen:
        if (url := unseen.pop()) in seen:
            continue
        response = browser.get(url)
        assert response.status == 200, url
        seen[url] = response.text
        for tag, attributes in Tags(response.text).found:
            assert tag not in ("style", "iframe") and not any(name.startswith(("on", "style")) for name in attributes)
            assert tag not in ("script", "img") or "static/" in attributes["src"], url
            target = urljoin(url, attributes.get("href", "")).partition("#")[0]
            assert target.startswith(f"{browser.origin}/ui/"), url
            if tag == "a":
                unseen.append(target)
    assert "\u202e" not in "".join(seen.values())
    showing = {
        re.sub(r"/(\w+)/[^/]+$", r"/\1/ID", url.partition("/main")[2]) for url in seen if "alert(1)" in seen[url]
    }
    assert showing >= {"", "/items", "/items/ID", "/tasks", "/tasks/ID", "/timers", "/notices/ID"}
    assert "\\u202e" in seen[f"{browser.origin}/ui/"]  # a command to approve hides nothing

    for path, status in {
        "agents/%3Cimg%3E": 400,
        "agents/main/items/%3Cimg%3E": 404,
        "agents/main/attachments/..%2Fjournal": 404,
        "agents/main?before=x": 400,
        "activity?days=3": 400,
    }.items():
        response = browser.get(path)
        assert (response.status, "<img>" in response.text) == (status, False), path


def test_the_links_in_a_channels_notices_lead_to_the_question_and_then_to_the_brief(holon, model, tmp_path):
    def behind_the_link(text):
        response = browser.get(re.search(r"http://\S+", awaited(service, text).text)[0])
        assert response.status == 200
        return response.text

    browser = Browser(holon)
    holon.use_model(model, top=f'http.public_url = "{browser.origin}"')
    model.script(call("WaitFor", wake="operator_input", reason="Which port?"), call("CompleteWorkItem", summary="Set."))
    with closing(TelegramService(tmp_path)) as service, closing(holon):
        connect(holon, service)
        holon.start_daemon()
        browser.enter(holon("web"))
        item = holon("work-item", "create", "Serve it")
        question = behind_the_link("Which port?")
        assert "Which port?" in question
        tags = [attributes for _, attributes in Tags(question).found]
        action = next(tag["action"] for tag in tags if tag.get("action", "").endswith("/reply"))
        form = {tag["name"]: tag["value"] for tag in tags if tag.get("type") == "hidden"}
        assert browser.post(action.lstrip("./"), form | {"text": "8080"}).status == 303
        assert "Set." in behind_the_link(f"{item} completed")
        assert "That is settled" in behind_the_link("Which port?")
    assert holon.messages("operator") == ["8080"]


def test_a_form_that_is_sent_twice_acts_once_even_across_a_restart(holon, model, browser):
    model.otherwise = say("Noted.")
    timer = holon("timer", "create", "--summary", "Later", "--every", "1d")
    forms = [("prompt", {"key": "a", "text": "Once"}), (f"timers/{timer}/fire", {"key": "b"})]

    def send_each_twice():
        with ThreadPoolExecutor() as pool:
            sent = [pool.submit(browser.post, f"agents/main/{path}", form) for path, form in forms * 2]
        assert {one.result().status for one in sent} == {303}

    send_each_twice()
    holon("daemon", "stop")
    holon.start_daemon()
    send_each_twice()
    assert (holon.messages("operator"), len(holon.journal("timer_fired"))) == (["Once"], 1)
    browser.post("agents/main/prompt", {"key": "c", "text": "Once"})
    assert holon.messages("operator") == ["Once", "Once"]
