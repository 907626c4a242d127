"""These tests need root or an outside program, and skip with the reason where it is lacking."""

import pytest
from support.services import private_cron, private_systemd


@pytest.fixture
def systemd(holon):
    """The cgroup of a private manager."""
    with private_systemd(holon) as cgroup:
        yield cgroup


@pytest.fixture
def cron(holon):
    with private_cron(holon):
        yield
