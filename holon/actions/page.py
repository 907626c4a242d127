"""Letting a browser use the web page, and shutting browsers out."""

from datetime import datetime

from holon.core.actors import Actor
from holon.core.errors import HolonError
from holon.core.page_paths import ROOT
from holon.home import address, page_keys, skeleton
from holon.home.layout import Home
from holon.system import clock
from holon.views.base import Info


class Link(Info, kw_only=True):
    url: str
    direct_url: str | None  # the same link without the proxy, if `url` goes through one
    expires_at: datetime


def make_link(actor: Actor, home: Home) -> Link:
    actor.require_operator("open the web page")
    if (running := address.listening(home)) and running.trouble:  # the link would go to whoever has the port
        raise HolonError(f"the web page has no address: {running.trouble}")
    start, direct = address.public_url(home, if_none="the web page has no address"), address.direct_url(home)
    skeleton.set_up_home(home)
    path = f"{ROOT}enter?code={page_keys.issue(home, 'link')}"
    return Link(
        url=start + path,
        direct_url=direct + path if direct and direct != start else None,
        expires_at=clock.now() + page_keys.LIFETIMES["link"],
    )


def sign_in(home: Home, code: str) -> str | None:
    """Gives the secret of a new session, unless the link is used up, has expired or never was one."""
    return page_keys.issue(home, "session") if page_keys.use_up(home, "link", code) else None


def sign_out(home: Home, session: str) -> None:
    page_keys.use_up(home, "session", session)


def revoke(actor: Actor, home: Home) -> int:
    """Void every link and session. Gives the number of sessions."""
    actor.require_operator("sign browsers out")
    return page_keys.revoke_all(home) if home.run.is_dir() else 0
