import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holon.core.errors import HolonError
from holon.core.permissions import Permissions, first_match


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
        "# it's time\ngh pr merge\n# it's done",
        "echo ${x:- #}; gh pr merge",
        "bash <<'END'\ngh pr merge\nEND",
        "git commit -m \"$(cat <<'END'\nIt's 5\" wide\nEND\n)\" && gh pr merge",
        "2>&1 >log gh pr merge",
        "eval gh pr merge 7",
        "cd x && eval GH_TOKEN=x gh 'pr' merge",
    ],
)
def test_a_pattern_is_matched_against_each_simple_command(command):
    assert first_match(command, ["rm *", "gh pr merge*"]) == "gh pr merge*"


@pytest.mark.parametrize(
    "command",
    [
        "gh pr view 7",
        "echo gh pr merge",
        "echo eval gh pr merge",
        "git commit -m 'then; gh pr merge'",
        "echo '$('",
        "# gh pr merge",
    ],
)
def test_words_that_are_only_arguments_do_not_match(command):
    assert first_match(command, ["gh pr merge*"]) is None


@pytest.mark.parametrize(
    ("command", "pattern"),
    [
        ("git -C repo push", "git push*"),
        ("sudo /usr/bin/git -c a=b --no-pager --git-dir=x -C 'my repo' push origin", "git push*"),
        ("git -C $(git rev-parse --show-toplevel) push", "git push*"),
        ("sh -c 'git -C `pwd` push'", "git push*"),
        ("git -C repo push -q --force", "git push --force*"),
        ("gh -R o/r pr merge 3", "gh pr merge*"),
        ("gh pr --repo=o/r merge 3", "gh pr merge*"),
        ("kubectl -n prod --warnings-as-errors delete pod x", "kubectl delete *"),
        ("cargo +nightly publish", "cargo publish"),
        ("git -C push status", None),
        ("git --no-pager stash push", None),
        ("git -C repo commit -m push", None),
        ("git log --grep push", None),
        ("gh -R o/r pr view merge", None),
        ("gh --repo=o/r issue pr merge", None),
        ("git -C", None),
    ],
)
def test_options_may_stand_between_the_words_of_a_pattern(command, pattern):
    patterns = ["git push --force*", "git push*", "gh pr merge*", "kubectl delete *", "cargo publish"]
    assert first_match(command, patterns) == pattern


@pytest.mark.parametrize(
    ("tools", "name", "allowed"),
    [
        (None, "Anything", True),
        ([], "ReadFile", False),
        (["ReadFile"], "ReadFile", True),
        (["Read"], "ReadFile", False),
        (["readfile"], "ReadFile", False),
        (["ExecCommand", "files__*"], "files__read", True),
    ],
)
def test_the_list_of_tools(tools, name, allowed):
    assert Permissions(tools=tools).allows_tool(name) == allowed


@pytest.mark.parametrize(("command", "asks"), [("", False), ("git status", False), ("make; git push origin", True)])
def test_only_a_command_that_matches_needs_approval(command, asks):
    assert Permissions(ask=["git push*"], deny=["git push -f*"]).needs_approval(command) == asks


@pytest.mark.parametrize(
    ("permissions", "rule"),
    [
        (Permissions(ask=["git push*"], deny=["git push -f*"]), "deny pattern 'git push -f"),
        (Permissions(ask=["git push*"], tools=["ReadFile"]), "list of tools"),
    ],
)
def test_what_is_forbidden_cannot_be_approved(permissions, rule):
    with pytest.raises(HolonError, match=rule):
        permissions.needs_approval("git push; git push -f")


WRAPPERS = [
    lambda command: f"true && {command}",
    lambda command: f"({command}) | cat",
    lambda command: f"A=1 nohup sh -c {shlex.quote(command)}",
    lambda command: f"eval {shlex.quote(command)}",
    lambda command: f"while true; do :; {command}; done",
]


@given(st.lists(st.sampled_from(WRAPPERS), max_size=4))
def test_a_command_is_found_and_an_argument_is_not_however_they_are_wrapped(wrappers):
    for command, expected in (("rm -r x", "rm *"), ("echo rm -r x", None)):
        for wrap in wrappers:
            command = wrap(command)
        assert first_match(command, ["rm *"]) == expected


@pytest.mark.parametrize("line", ["a{color: #fff} ", "cout <<endl;\n", "`a` $(b) 'c'\n"])
def test_a_long_here_document_is_checked_and_not_refused(line):
    assert first_match(f"cat <<END\n{line * 5000}\nEND\nrm x", ["rm *"]) == "rm *"


def test_what_is_nested_too_deeply_to_check_is_not_run():
    with pytest.raises(HolonError, match="too deeply nested"):
        first_match("$(" * 100 + ")" * 100 + f"'{'x' * 500_000}'", ["rm *"])
