"""Tools such as Go leave read-only folders in a workspace, from which their owner can remove nothing as they are."""

import os
import shutil

import pytest
from support.services import require
from support.skills import make

LEAVE = "mkdir -p cache/module; touch cache/module/file; ln -s ~/outside cache/link; chmod 555 cache/module cache"


@pytest.fixture
def command(holon, tmp_path):
    """`holon`, bound by modes even if the tests run as root. No folder that is only linked to may change."""
    require(os.geteuid() != 0 or shutil.which("setpriv"), "setpriv, to hold root to a folder's mode")
    (tmp_path / "outside").mkdir(0o500)
    yield "setpriv --bounding-set=-dac_override holon" if os.geteuid() == 0 else "holon"
    assert (tmp_path / "outside").stat().st_mode & 0o777 == 0o500


def test_an_agent_is_deleted_whole(holon, command):
    holon("agent", "create", "main")
    holon.sh(f"cd {holon.agent()}/workspace; {LEAVE}; {command} agent delete main")
    assert os.listdir(holon.home / "agents") == []


def test_a_copy_that_was_cut_short_holds_up_no_other(holon, command):
    holon("agent", "create", "main")
    draft = holon.agent(".copy.new") / "workspace"
    holon.sh(f"mkdir -p {draft}; cd {draft}; {LEAVE}; cd; {command} agent copy main other")
    assert sorted(os.listdir(holon.home / "agents")) == ["main", "other"]


def test_a_skill_is_removed_whole(holon, command):
    holon.sh(f"cd {make(holon.home / 'skills/pdf')}; {LEAVE}; cd; {command} skill remove pdf")
    assert os.listdir(holon.home / "skills") == []


def test_gc_frees_what_it_says(holon, command):
    holon("config", "set", "--agent", "main", "limits.keep_bytes", "0")
    attachments = holon.agent() / "state/attachments"
    holon.sh(f"mkdir -p {attachments}/worktrees-1; cd {attachments}/worktrees-1; {LEAVE}; cd; {command} gc")
    assert os.listdir(attachments) == []
