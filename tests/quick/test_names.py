import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holon.core.errors import InvalidError, NotFoundError
from holon.core.names import check_name, idempotency_key, is_name, new_id, resolve_id

KNOWN = ["fix", "fix-login", "fix-logout", "release"]


@pytest.mark.parametrize("name", ["main", "with space", "v1.2_b-c", "équipe", "a" * 64])
def test_a_good_name(name):
    assert check_name("an agent", name) == name


@pytest.mark.parametrize("name", ["", ".", "..", ".hidden", "-x", " a", "a ", "a/b", "a\n", "a\0", "a" * 65])
def test_a_bad_name(name):
    with pytest.raises(InvalidError, match="cannot name an agent"):
        check_name("an agent", name)


@pytest.mark.parametrize(
    ("about", "slug"),
    [
        ("Fix the login redirect, today", "fix-the-login-redirect-"),
        ("Café: ../déjà vu", "cafe-deja-vu-"),
        ("internationalization considerations", "internationalization-"),
        ("x" * 40, "x" * 28 + "-"),
        ("Call hcb_0123abcd", "call-token-hidden-"),
        ("日本語", ""),
    ],
)
def test_an_id_is_a_slug_and_a_suffix(about, slug):
    assert re.fullmatch(slug + "[0-9a-z]{5}", new_id(about))


def test_ids_for_the_same_thing_differ():
    assert len({new_id("Job") for _ in range(5)}) > 1


@given(st.text())
def test_any_id_can_name_a_file_or_an_agent(about):
    made = new_id(about)
    assert is_name(made) and re.fullmatch(r"[a-z0-9-]{5,34}", made)


@pytest.mark.parametrize(("wanted", "expected"), [("fix", "fix"), ("fix-logi", "fix-login"), ("r", "release")])
def test_an_id_is_found_by_its_beginning(wanted, expected):
    assert resolve_id("item", wanted, KNOWN, "list them") == expected


@pytest.mark.parametrize(
    ("wanted", "error", "complaint"),
    [
        ("fix-", InvalidError, "'fix-' begins 2 ids (fix-login, fix-logout); type more of it"),
        ("relaese", NotFoundError, "no item 'relaese'; did you mean 'release'?"),
        ("zzz", NotFoundError, "no item 'zzz'; list them"),
        ("", NotFoundError, "no item ''; list them"),
    ],
)
def test_an_id_that_is_unclear_or_unknown_has_a_remedy(wanted, error, complaint):
    with pytest.raises(error, match=re.escape(complaint)):
        resolve_id("item", wanted, KNOWN, "list them")


def test_a_key_holds_for_one_operation():
    assert idempotency_key("prompt", "k") == idempotency_key("prompt", "k") != idempotency_key("task", "k")
    assert (idempotency_key("prompt", None), idempotency_key("prompt", "")) == (None, None)
