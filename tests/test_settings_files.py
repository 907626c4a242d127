"""What a command leaves of config.toml, agent.toml and secrets.env when it changes one line."""

import pytest

from holon.admin import settings
from holon.core.actors import OPERATOR
from holon.home.layout import Home

FORMS = [("utf-8", "", "\n"), ("utf-8", "", "\r\n"), ("utf-8", "\ufeff", "\r\n"), ("utf-16-le", "\ufeff", "\r\n")]


def saved(text, encoding, mark, ending):
    return (mark + text.replace("\n", ending)).encode(encoding)


@pytest.mark.parametrize("form", FORMS, ids=ascii)
def test_config_set_keeps_the_encoding_and_the_line_endings(holon, form):
    path, text = holon.write("config.toml", ""), "format = 2  # café\n"
    path.write_bytes(saved(text, *form))
    holon("config", "set", "limits.keep_days", "3")
    assert path.read_bytes() == saved(f"{text}\n[limits]\nkeep_days = 3\n", *form)


def test_a_rename_keeps_them_too(holon):
    holon("agent", "create", "old")
    text = 'format = 2\n[channels.phone]\nkind = "ntfy"\nurl = "http://127.0.0.1:{}"\nto = "topic"\nagents = ["{}"]\n'
    (path := holon.home / "config.toml").write_bytes(saved(text.format(holon.port, "old"), *FORMS[-1]))
    holon("agent", "rename", "old", "new")
    assert path.read_bytes() == saved(text.format(holon.port, "new"), *FORMS[-1])


@pytest.mark.parametrize(
    ("line", "cause"),
    [(b'workspace = "/caf\xe9"', "not UTF-8"), (b"model = ", "not valid TOML"), (b"<<<<<<< HEAD", "conflict markers")],
)
def test_config_set_names_the_line_that_it_cannot_read_and_changes_nothing(holon, line, cause):
    (path := holon.write("agents/main/agent.toml", "")).write_bytes(data := b"# mine\n" + line + b"\n")
    refusal = holon.run("config", "set", "--agent", "main", "limits.keep_days", "3", status=2).stderr
    assert "agent.toml:2: " in refusal
    assert cause in refusal
    assert path.read_bytes() == data


def test_config_set_can_mend_a_wrong_value(holon):
    holon.write("config.toml", 'format = 2\nlimits.keep_days = "many"\n')
    holon("config", "set", "limits.keep_days", "3")
    assert holon("config", "get", "limits.keep_days") == "3"


@pytest.mark.parametrize(
    ("before", "kept"),
    [
        (b"A=caf\xe9\nB=old\n", b"A=caf\xe9\n"),
        ('A="one\u2028two\fthree"\n'.encode(), 'A="one\u2028two\fthree"\n'.encode()),
        ("B=old\r\nA=é\r\n".encode("utf-16"), "A=é\n".encode()),
        (b"export B = old\rA=1", b"A=1\n"),
    ],
)
def test_storing_a_secret_keeps_the_others(holon, before, kept):
    (path := holon.write("secrets.env", "")).write_bytes(before)
    settings.store_secret(OPERATOR, Home(holon.home), "B", "new")
    assert path.read_bytes() == kept + b"B=new\n"
