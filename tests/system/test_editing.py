"""Saves by a real vim."""

import shutil

import pytest
import test_editing as shared
from support.services import require

test_each_save_is_one_change_under_a_running_daemon = shared.test_each_save_is_one_change_under_a_running_daemon


@pytest.fixture(params=["no", "yes"], ids=["by rename", "in place"])
def editor(request):
    require(shutil.which("vim"), "vim")
    return f"vim -u NONE -N -es -c 'set backupskip= backup backupcopy={request.param}' -c '%{{}}' -c wq"
