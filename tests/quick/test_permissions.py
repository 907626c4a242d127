import pytest

from holon.core.permissions import first_match


@pytest.mark.parametrize(
    "command",
    [
        "gh pr merge 7",
        "make && gh  pr 'merge' 7",
        "true\ngh pr merge",
        "cat x | /usr/bin/gh pr \\\nmerge",
        'echo "$(gh pr merge)"',
        "echo `gh pr merge`",
        "GH_TOKEN=x sudo -u me gh pr merge",
        "bash -lc 'cd x; gh pr merge'",
        "if true; then gh pr merge; fi # it's time",
    ],
)
def test_a_pattern_is_matched_against_each_simple_command(command):
    assert first_match(command, ["rm *", "gh pr merge*"]) == "gh pr merge*"


@pytest.mark.parametrize(
    "command", ["gh pr view 7", "echo gh pr merge", "git commit -m 'then; gh pr merge'", "echo '$('"]
)
def test_words_that_are_only_arguments_do_not_match(command):
    assert first_match(command, ["gh pr merge*"]) is None
