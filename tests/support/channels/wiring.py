"""Giving a home a channel to a service."""

import time

import tomli_w

from support.shell import until


def table_for(service, name="chat", **settings):
    return tomli_w.dumps({"channels": {name: service.settings | settings}})


def secrets_for(service):
    return "".join(f"{name}={value}\n" for name, value in service.secrets.items())


def connect(holon, service, name="chat", **settings):
    """After whatever else config.toml is to say."""
    if not (holon.home / "config.toml").exists():
        holon.configure()
    for file, text in (("secrets.env", secrets_for(service)), ("config.toml", table_for(service, name, **settings))):
        path = holon.home / file
        staged = holon.write(".saving", (path.read_text() if path.exists() else "") + "\n" + text)
        staged.chmod(0o600)
        staged.rename(path)
    until(lambda: time.time() > path.stat().st_mtime + 0.001)  # a stand-in's clock has only milliseconds


def with_text(service, text):
    return [seen for seen in service.seen() if text in seen.text]


def awaited(service, text, count=1):
    """The latest message with that text, once there are `count` of them."""
    return until(lambda: len(found := with_text(service, text)) >= count and found[-1], f"a message with {text!r}")
