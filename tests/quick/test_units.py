"""The address on which systemd is told to listen."""

import socket

import pytest

from holon.core.errors import HolonError
from holon.core.settings import DEFAULT_LISTEN
from holon.drivers.systemd.units import Units
from holon.home.layout import Home


def http_unit(folder, listen):
    (folder / "config.toml").write_text("" if listen is None else f'[http]\nlisten = "{listen}"\n')
    units = Units(Home(folder))
    return units.render("daemon").get(f"{units.prefix}-http.socket")


@pytest.mark.parametrize("listen", [None, "127.0.0.1:9000", "[::1]:9000"])
def test_an_address_is_passed_on(tmp_path, listen):
    assert f"ListenStream={listen or DEFAULT_LISTEN}\n" in http_unit(tmp_path, listen)


@pytest.mark.parametrize("listen", ["", "127.0.0.1:0"])
def test_there_is_no_unit_without_a_fixed_port(tmp_path, listen):
    assert http_unit(tmp_path, listen) is None


@pytest.mark.parametrize("host", ["misspelt", "two..dots"])
def test_a_host_without_an_address_is_named_with_its_setting(tmp_path, monkeypatch, host):
    def resolve(name):
        name.encode("idna")  # as the real one does first
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "gethostbyname", resolve)
    with pytest.raises(HolonError, match=rf"http\.listen: {host} has no address; mend it in .*config\.toml"):
        http_unit(tmp_path, f"{host}:9000")
